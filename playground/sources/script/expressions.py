"""The values of expressions. Nothing is computed on tensors: an op only adds a step."""

import operator
import re
from collections.abc import Sequence

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.core.graph import UNDEFINED
from playground.sources.script.builder import GraphBuilder
from playground.sources.script.flow import Flow
from playground.sources.script.library import Library
from playground.sources.script.literals import unescape
from playground.sources.script.source import Source
from playground.sources.script.syntax import Tree, items_of, parse_syntax, start_of
from playground.sources.script.values import (
    SOME,
    Budget,
    Builtin,
    Function,
    Namespace,
    Unknown,
    Value,
    apply_operator,
    as_unknown,
    calculate,
    describe,
    is_nullish,
    is_truthy,
    join_text,
    require_decided,
    to_string,
)
from playground.tensor import ops

_SUBSTITUTION = re.compile(r"\\.|(\$\{)(?:((?:[^{}]++|\{[^{}]*+\})*+)\})?", re.DOTALL)


class Expressions:
    """Each private method that takes only a node is named for its rule in the grammar."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.budget = Budget()
        self.flow = Flow()
        self.builder = GraphBuilder(self.budget, self.flow)
        self.library = Library(self.builder, self.budget, self.flow)
        self.assigned_name = ""
        self._substitutions: dict[int, Tree] = {}

    def evaluate(self, node: Tree) -> Value:
        try:
            self.budget.spend()
            return getattr(self, f"_{node.data}")(node)
        except InvalidInputError as error:
            raise error.at(self.source.position(start_of(node))) from None

    def follow(self, chain: list[Tree]) -> Value:
        """Walk `a.b[c](d)` from left to right."""
        value, offset = self.evaluate(chain[0]), start_of(chain[0])
        for index, link in enumerate(chain[1:], start=2):
            try:
                if link.data == "arguments":
                    value = self._call(value, link, offset)
                    continue
                # `tf.image.resizeBilinear` stands where `tf` does; a method, at its own name.
                if not isinstance(value, Namespace):
                    offset = start_of(link)
                called = index < len(chain) and chain[index].data == "arguments"
                value = self.library.member(value, self.key_of(link), called=called)
            except InvalidInputError as error:
                raise error.at(self.source.position(offset)) from None
        return value

    def key_of(self, link: Tree) -> Value:
        return str(link.children[0]) if link.data == "member" else self.evaluate(link.children[1])

    def key_in(self, entry: Tree) -> str:
        """That of an entry of an object or of its pattern."""
        key = entry.children[0].value
        if isinstance(key, list) or key == "__proto__":
            raise NotAScriptError("A key in a script is a plain name, string or number.")
        return to_string(key)

    def _call(self, function: Value, arguments: Tree, offset: int) -> Value:
        if isinstance(function, Namespace) and (op := ops.FUNCTIONS.get(function.path)):
            self._check_keywords(op.parameters, arguments)
        elif isinstance(function, Function) and (op := ops.METHODS.get(function.name)):
            self._check_keywords(op.parameters[1:], arguments)
        args = self._array(arguments)
        start, end = start_of(arguments), start_of(arguments.children[-1])
        self.builder.position = self.source.position(offset)
        self.builder.seed_key = self.assigned_name or self.source.code[start:end]
        return self.library.call(function, args)

    def _check_keywords(self, parameters: Sequence[str], arguments: Tree) -> None:
        """`axis=1` looks like Python's keyword, but JavaScript passes it by position."""
        for index, item in enumerate(items_of(arguments)):
            if item and item.data == "assignment" and item.children[0].data == "name":
                name = item.children[0].children[0]
                if name.lower() in map(str.lower, parameters[index + 1 :]):
                    raise self.source.error(
                        f"tf.js takes arguments by position, and here `{name}` would be taken "
                        f"as `{parameters[index]}`. Pass `undefined` for those that you skip.",
                        start_of(item),
                    )

    def _chain(self, node: Tree) -> Value:
        return self.follow(node.children)

    def _construction(self, node: Tree) -> Value:
        _, *path, arguments = node.children
        maker = self.follow(path)
        if isinstance(maker, Function) and maker.construct:
            maker = Function(maker.name, maker.construct)
        elif not isinstance(maker, Namespace):
            raise NotAScriptError("In a script, `new` makes only arrays.")
        try:
            return self._call(maker, arguments, start_of(path[0]))
        except InvalidInputError as error:
            raise error.at(self.source.position(start_of(path[0]))) from None

    def _literal(self, node: Tree) -> Value:
        return self._copy(node.children[0].value)

    def _copy(self, literal: Value) -> Value:
        """A script may change an array, and a function may reach the same literal again."""
        if not isinstance(literal, list):
            return literal
        self.budget.spend()
        self.budget.allocate(len(literal))
        return [self._copy(row) for row in literal] if isinstance(literal[0], list) else literal[:]

    def _template(self, node: Tree) -> Value:
        code, start = self.source.code, start_of(node) + 1
        end = start + len(node.children[0]) - 2
        parts = []
        for match in _SUBSTITUTION.finditer(code, start, end):
            if not match[1]:
                continue
            if match[2] is None:
                raise NotAScriptError("The braces within `${}` nest too deep for a script.")
            parts += [unescape(code[start : match.start()]), self._substitute(*match.span(2))]
            start = match.end()
        for part in parts:
            self.builder.show(part)
        return join_text([*parts, unescape(code[start:end])])

    def _substitute(self, start: int, end: int) -> Value:
        if start not in self._substitutions:
            statements = parse_syntax(self.source, start, end).children
            if [statement.data for statement in statements] != ["expression_statement"]:
                raise self.source.error("Expected one expression within `${}`.", start)
            self._substitutions[start] = statements[0].children[0]
        return self.evaluate(self._substitutions[start])

    def _array(self, node: Tree) -> list[Value]:
        values = []
        for item in items_of(node):
            if item is None:
                raise InvalidInputError("A value is missing before a comma.")
            if item.data != "spread":
                values.append(self.evaluate(item))
            elif as_unknown(spread := self.evaluate(item.children[1])):
                values.insert(0, SOME)
            else:
                values += self.library.arrays.items(spread)
        return values

    def _object(self, node: Tree) -> dict[str, Value]:
        entries = {}
        for entry in filter(None, items_of(node)):
            value = self.evaluate(entry if entry.data == "name" else entry.children[1])
            if entry.data != "spread":
                entries[self.key_in(entry)] = value
            elif isinstance(value, dict) and not isinstance(value, Builtin):
                self.flow.read(value)
                entries.update(value)
            else:
                raise NotAScriptError(f"Cannot spread {describe(value)} into an object.")
        return entries

    def _group(self, node: Tree) -> Value:
        items = items_of(node)
        if len(items) != 1 or items[0] is None or items[0].data == "spread":
            raise InvalidInputError("Parentheses hold one value; an array is written as [2, 3].")
        return self.evaluate(items[0])

    def _unary(self, node: Tree) -> Value:
        sign, operand = node.children[0], self.evaluate(node.children[1])
        if sign == "await":
            return self.flow.wait(operand)
        if sign == "void":
            self.builder.show(operand)
            return UNDEFINED
        if sign == "!":
            return operand if isinstance(operand, Unknown) else not is_truthy(operand)
        return calculate(operator.neg if sign == "-" else operator.pos, operand)

    def _binary(self, node: Tree) -> Value:
        value = self.evaluate(node.children[0])
        for sign, operand in zip(node.children[1::2], node.children[2::2], strict=True):
            value = apply_operator(str(sign), value, self.evaluate(operand))
        return value

    def _logical(self, node: Tree) -> Value:
        value = self.evaluate(node.children[0])
        for sign, operand in zip(node.children[1::2], node.children[2::2], strict=True):
            require_decided(value)
            if is_nullish(value) if sign == "??" else is_truthy(value) == (sign == "&&"):
                value = self.evaluate(operand)
        return value

    def _conditional(self, node: Tree) -> Value:
        condition, if_true, if_false = node.children
        return self.evaluate(if_true if is_truthy(self.evaluate(condition)) else if_false)
