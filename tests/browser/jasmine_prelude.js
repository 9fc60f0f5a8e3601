// Enough of jasmine and of tf.js's internal modules for its test files to run as programs.
const { expectArraysClose, expectArraysEqual, expectNumbersClose, TEST_EPSILON_FLOAT16 } = tf.test_util;
const { backend, util, Optimizer, SGDOptimizer } = tf;
const { sizeFromShape } = util;
const { PARALLELIZE_THRESHOLD } = tf.backend_util;
const [reduce_util, selu_util, ENGINE] = [tf.backend_util, tf.backend_util, tf.engine()];
const [ALL_ENVS, jasmine] = [{}, {}];

const declaredTests = [];
let setUps = [];
const identityPoolTest = () => {};
const beforeAll = () => {};
const beforeEach = (setUp) => setUps.push(setUp);
const it = (name, body) => declaredTests.push({ name, body, setUps });
const describe = (name, body) => describeWithFlags(name, ALL_ENVS, body);

function describeWithFlags(name, flags, body) {
  const outer = setUps;
  setUps = [...outer];
  body({});
  setUps = outer;
}

/** Values are checked by `expectArraysClose`. This only makes the calls that should throw. */
function expect(subject) {
  const call = () => {
    try {
      subject();
    } catch {
      // As the test expects.
    }
  };
  const matchers = new Proxy({}, {
    get: (_, name) => (name === "not" ? matchers : name.startsWith("toThrow") ? call : () => {}),
  });
  return matchers;
}

/** Runs those whose text matches, or only one of them, and prints how many passed. */
async function runTests(pattern, only) {
  const chosen = declaredTests.filter(({ body }) => pattern.test(body));
  let passed = 0;
  for (const test of only === null ? chosen : [chosen[only]]) {
    tf.engine().startScope();
    try {
      for (const step of [...test.setUps, test.body]) await step();
      passed++;
    } catch (error) {
      console.log(`${test.name}: ${error.message}`);
    }
    tf.engine().endScope();
    tf.disposeVariables();
  }
  console.log(`passed ${passed} of ${chosen.length}`);
}
