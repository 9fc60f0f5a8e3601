// What a frame that runs a program can do. Such a frame is used once.

import { twinsOf } from "../recorder/twins.js";
import { Activity } from "./activity.js";
import { Files } from "./files.js";
import { Run } from "./run.js";
import { closeSideDoors } from "./side-doors.js";
import { offerCameraAndStorage, seedRandom } from "./surroundings.js";

const { tasks } = Playground.tfjs;
const activity = new Activity();
activity.watch();
closeSideDoors();
offerCameraAndStorage();

/** @param {any} job See frame/frame.js. */
tasks.program = (job) => {
  const files = new Files((path) => readFile(job, path), activity);
  files.serve();
  return job.withRelease(async (/** @type {any} */ release) => {
    const run = new Run(release, job, activity);
    tasks.twins = (/** @type {any} */ { request }) => twinsOf(run.recorder, request.steps);
    seedRandom();
    await run.perform();
    return { ...(await run.report()), missingFiles: [...files.missing] };
  });
};

/** @param {any} job @param {string} path @returns {Promise<ArrayBuffer | null>} */
async function readFile({ request, buffers, port }, path) {
  if (Object.hasOwn(request.files, path)) return buffers[request.files[path]];
  const { port1, port2 } = new MessageChannel();
  port.postMessage({ file: path }, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}
