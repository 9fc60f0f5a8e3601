"""The kinds of cause and of finding. Their values are public: the JSON of a report lists them."""

import enum


class CauseKind(enum.StrEnum):
    FLOAT16_OVERFLOW = "float16-overflow"
    FLOAT16_UNDERFLOW = "float16-underflow"
    FLOAT16_INTEGER = "float16-integer"
    FLOAT16_CANCELLATION = "float16-cancellation"
    FLOAT16_ROUNDING = "float16-rounding"


class FindingKind(enum.StrEnum):
    # What a device refuses.
    INT_LITERAL = "int-literal"
    TEXTURE_SIZE = "texture-size"
    TEXTURE_UNITS = "texture-units"
    UNIFORM_VECTORS = "uniform-vectors"
    RENDER_TARGET = "render-target"
    WEBGL_VERSION = "webgl-version"
    MEMORY = "memory"
    INT_RANGE = "int-range"
    LOOP_LENGTH = "loop-length"
    PROFILE_EXCEEDS_GPU = "profile-exceeds-gpu"
    NO_WEBGPU = "no-webgpu"
    SHADER_F16 = "shader-f16"

    # About a shader.
    SHADER_ERROR = "shader-error"
    SHADER_WARNING = "shader-warning"
    CACHE_COLLISION = "cache-collision"
    UNUSED_EDIT = "unused-edit"

    # About a run.
    PATTERN = "pattern"
    CONSTANT_INPUT = "constant-input"
    HAZARD = "hazard"
    NO_DRAWS = "no-draws"
    READ_BACK = "read-back"
    SEGMENTS = "segments"
    OVERRIDDEN_SETTING = "overridden-setting"
    OTHER_ENGINE = "other-engine"
    CPU_BACKEND = "cpu-backend"
    NO_KERNEL = "no-kernel"
    NOT_EMULATED = "not-emulated"

    # About a model.
    LEFT_OUT = "left-out"
    UNROLLED = "unrolled"
    CPU_FALLBACK = "cpu-fallback"
    NEEDS_FUSION = "needs-fusion"
    NEEDS_REUSED_BUFFER = "needs-reused-buffer"
    ONLY_EXPOSED = "only-exposed"

    # About a program.
    EXCEPTION = "exception"
    STEP_LIMIT = "step-limit"
    NOT_RECORDED = "not-recorded"
    MISSING_FILE = "missing-file"
    NEEDS_CONSENT = "needs-consent"

    # About a capture.
    CAPTURE = "capture"
    REPRODUCED = "reproduced"
    DEVICE_ONLY = "device-only"

    # About a pasted log.
    LOGGED_ERROR = "logged-error"
    LOGGED_WARNING = "logged-warning"
    VERTEX_SHADER = "vertex-shader"
    CONTEXT_LOST = "context-lost"
    LINK_FAILED = "link-failed"
    COMPILE_FAILED = "compile-failed"
    OTHER_SHADERS = "other-shaders"
    MISSING_LINES = "missing-lines"
    TOO_PARTIAL = "too-partial"
    REPLAY_STEP = "replay-step"
    LOGGED_OP = "logged-op"
    LOGGED_NAN = "logged-nan"
    UNRECOGNISED = "unrecognised"
    UNSUPPORTED = "unsupported"
    COMPUTE_LIMIT = "compute-limit"
    SHIM = "shim"
    PRELUDE = "prelude"

    # About a post.
    ASSUMED = "assumed"
    OTHER_CANDIDATE = "other-candidate"
    ASK_FOR = "ask-for"
