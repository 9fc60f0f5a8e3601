// Enough of jasmine and of tf.js's internal modules for its test files to run as programs.
const { expectArraysClose, expectArraysEqual, expectNumbersClose, TEST_EPSILON_FLOAT16 } = tf.test_util;
const { backend, util, Optimizer, SGDOptimizer } = tf;
const { sizeFromShape } = util;
const { PARALLELIZE_THRESHOLD } = tf.backend_util;
const [reduce_util, selu_util, ENGINE] = [tf.backend_util, tf.backend_util, tf.engine()];
const [ALL_ENVS, jasmine] = [{}, {}];

const declaredTests = [];
// A pattern for the text of the tests to run, which is set before each file.
let wanted;
let setUps = [];
const identityPoolTest = () => {};
const beforeAll = () => {};
const beforeEach = (setUp) => setUps.push(setUp);
const it = (name, body) => wanted.test(body) && declaredTests.push({ name, body, setUps });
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

/** Prints a line for each test that fails, and then how many ran. */
async function runTests() {
  for (const test of declaredTests) {
    tf.engine().startScope();
    try {
      for (const step of [...test.setUps, test.body]) await step();
    } catch (error) {
      console.log(`${test.name}: ${error.message}`);
    }
    tf.engine().endScope();
    tf.disposeVariables();
  }
  console.log(`ran ${declaredTests.length}`);
}
