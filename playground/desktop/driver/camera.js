// Stands in for the camera with the picture or video in `playgroundCamera`, which is base64.
(function () {
  "use strict";
  const FRAMES_A_SECOND = 30;
  const file = new Blob([Uint8Array.from(atob(self.playgroundCamera), (c) => c.charCodeAt(0))]);

  async function playing() {
    const video = Object.assign(document.createElement("video"), { loop: true, muted: true });
    video.src = URL.createObjectURL(file);
    await video.play();
    return video;
  }

  async function getUserMedia() {
    const source = await createImageBitmap(file).catch(playing);
    const canvas = Object.assign(document.createElement("canvas"), {
      width: source.videoWidth ?? source.width,
      height: source.videoHeight ?? source.height,
    });
    // A stream has a new frame only when its canvas is drawn on.
    setInterval(() => canvas.getContext("2d").drawImage(source, 0, 0), 1000 / FRAMES_A_SECOND);
    return canvas.captureStream(FRAMES_A_SECOND);
  }

  const camera = { kind: "videoinput", deviceId: "file", groupId: "file", label: "A file" };
  const devices = Object.assign(new EventTarget(), {
    getUserMedia,
    enumerateDevices: async () => [camera],
    getSupportedConstraints: () => ({}),
  });
  Object.defineProperty(navigator, "mediaDevices", { value: devices });
  navigator.getUserMedia = (_, succeed, fail) => getUserMedia().then(succeed, fail);
})();
