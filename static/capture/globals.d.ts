/** What desktop/site/build.py hands to capture.js. */
declare const BUILD: {
  profiles: Record<string, object>;
  knownKernels: string[];
  maxSteps: number;
};
/** The whole of capture.js, as desktop/site/capture.mjs wraps it. */
declare function captureScript(): void;
/** For a classic script that is to run only when it is wanted. */
declare function require(path: string): void;
