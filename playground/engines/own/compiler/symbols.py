"""A shader's global names, constants and uniforms. Every number in a shader goes through here."""

from collections import Counter

from playground.core.graph import DType
from playground.engines.own.compiler.target import Target
from playground.tensor.primitives.kernel import glsl_type

# With shapes as uniforms, GLSL ES 1.00 loops run up to a constant: at least this, so that one
# program serves all ordinary sizes.
_SMALLEST_LOOP_BOUND = 1024


class Names:
    """Hands out each name once, and numbers the repeats."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def fresh(self, name: str) -> str:
        self._uses[name] += 1
        if self._uses[name] == 1:
            return name
        separator = "_" if name.isupper() or name[-1].isdigit() else ""
        return self.fresh(f"{name}{separator}{self._uses[name]}")


class Symbols:
    def __init__(self, target: Target, *, baked: bool) -> None:
        self._target, self.baked = target, baked
        self.names = Names()
        self.declarations: list[str] = []
        self.uniforms: dict[str, tuple[float, ...]] = {}

    def size(self, name: str, value: int) -> str:
        """A constant where the options and the device allow one, else a uniform."""
        if not self.baked or abs(value) > self._target.device.max_int_literal:
            return self.uniform(name, value, "int32")
        name = self.names.fresh(name)
        self.declarations.append(f"const int {name} = {value};")
        return name

    def uniform(self, name: str, value: float, dtype: DType, *, shown: bool = False) -> str:
        name = self.names.fresh(name)
        remark = f"  // {value:.9g}" if shown and self.baked else ""
        self.declarations.append(f"uniform {glsl_type(dtype)} {name};{remark}")
        self.uniforms[name] = (value if dtype == "float32" else int(value),)
        return name

    def loop(self, index: str, bound: str, step: str | None, turns: int) -> str:
        """The opening of a loop up to the size named `bound`, whose value is `turns`."""
        advance = f"{index} += {step}" if step else f"{index}++"
        if self._target.es300 or bound not in self.uniforms:
            return f"for (int {index} = 0; {index} < {bound}; {advance}) {{"
        most = max(_SMALLEST_LOOP_BOUND, 1 << turns.bit_length())
        most = max(min(most, self._target.device.max_int_literal), turns)
        return (
            f"for (int {index} = 0; {index} < {most}; {advance}) {{\nif ({index} >= {bound}) break;"
        )
