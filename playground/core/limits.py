"""What the playground refuses, checked from sizes before anything is allocated."""

MAX_SCRIPT_BYTES = 2 * 2**20
MAX_LINK_BYTES = 4 * 2**20
# Of an ONNX model with its external data.
MAX_MODEL_BYTES = 256 * 2**20
MAX_NESTING = 64
MAX_STEPS = 5_000
MAX_RANK = 8
MAX_ELEMENTS = 2**25
# Of an image file, before it is resized for a model.
MAX_PIXELS = 2**27
MAX_LIVE_BYTES = 2 * 2**30
MAX_MULTIPLY_ADDS = 10**11

# Above either of these, the page waits for Run.
HEAVY_MULTIPLY_ADDS = 10**8
HEAVY_ELEMENTS = 10**7
