"""Follows a script's syntax tree on shapes and constants alone, and so builds its Graph."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError, Position
from playground.core.graph import UNDEFINED, Array, Graph
from playground.core.limits import MAX_NESTING
from playground.sources.script.expressions import Expressions
from playground.sources.script.lexer import NAME, TOO_DEEP
from playground.sources.script.library import module
from playground.sources.script.source import Source
from playground.sources.script.syntax import Node, items_of, parse_syntax, start_of
from playground.sources.script.values import (
    Function,
    Unknown,
    Value,
    apply_operator,
    suggestion,
    tensors_by_path,
)
from playground.sources.script.variables import Scope, require_all_used, tensor_arguments

_IMPORT = re.compile(r"import\s*(.*?)(?:from)?\s*['\"‘“](.*).", re.DOTALL)
_IMPORTED_NAME = re.compile(rf"(?:({NAME}|\*)\s*as\s+)?({NAME})")


def parse(text: str, inputs: Mapping[str, Array] = MappingProxyType({})) -> Graph:
    """Read a script. Each of `inputs` binds a free name, or replaces that name's definition."""
    return _Evaluator(Source(text), inputs).graph()


class _Return(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class _Evaluator(Expressions):
    """Adds statements, variables and functions. Each method is named for its grammar rule."""

    def __init__(self, source: Source, inputs: Mapping[str, Array]) -> None:
        super().__init__(source)
        self._unused_inputs = dict(inputs)
        self._top = self._scope = Scope()
        self._call_depth = 0
        self._uncalled: list[str] = []

    def graph(self) -> Graph:
        try:
            self._run(parse_syntax(self.source).children)
        except _Return as returned:
            self.builder.show(returned.value)
        except RecursionError:
            raise PastLimitError(TOO_DEEP, self.builder.position) from None
        try:
            require_all_used(self._unused_inputs)
            if not self.builder.step_count:
                hint = f": {self._uncalled[0]} is never called" if self._uncalled else ""
                raise NotAScriptError(f"The script makes no tensor{hint}.")
            return self.builder.graph()
        except InvalidInputError as error:
            raise error.at(Position(1, 1)) from None

    def _run(self, statements: list[Node]) -> None:
        rest = []
        for statement in statements:
            first = statement.children[0]
            if statement.data == "expression_statement" and first.data == "function":
                self._hoist(first)
            else:
                rest.append(statement)
        outer_line = self.builder.statement_line
        for statement in rest:
            self.builder.statement_line = self.source.position(start_of(statement)).line
            try:
                self.evaluate(statement)
            finally:
                self.builder.statement_line = outer_line

    def _hoist(self, function: Node) -> None:
        if name := function.children[1]:
            self._scope.values[str(name)] = self._function(function)
            self._uncalled.append(str(name))

    def _block(self, node: Node) -> None:
        outer, self._scope = self._scope, Scope(self._scope, is_block=True)
        try:
            self._run(node.children[1:-1])
        finally:
            self._scope = outer

    def _expression_statement(self, node: Node) -> None:
        self.builder.show(self.evaluate(node.children[0]))

    def _return_statement(self, node: Node) -> None:
        raise _Return(self.evaluate(node.children[1]) if node.children[1] else UNDEFINED)

    def _try_statement(self, node: Node) -> None:
        _, body, _handler, final = node.children
        try:
            self.evaluate(body)
        except _Return:
            if final:
                self.evaluate(final)
            raise
        if final:
            self.evaluate(final)

    def _import_statement(self, node: Node) -> None:
        # Python's `import tensorflow as tf` needs nothing, and neither does a bare import.
        if not (match := _IMPORT.match(node.children[0])) or not match[1]:
            return
        library = module(match[2])
        whole, _, members = match[1].partition("{")
        for _, alias in _IMPORTED_NAME.findall(whole):
            self._scope.values[alias] = library
        for name, alias in _IMPORTED_NAME.findall(members):
            self._scope.values[alias] = self.library.member(library, name or alias)

    def _declaration(self, node: Node) -> None:
        keyword, *declarators = node.children
        scope = self._scope.function if keyword == "var" else self._scope
        for declarator in declarators:
            target, sign, definition = declarator.children
            if sign not in (None, "="):
                raise self.source.error(f"Unexpected `{sign}`.", start_of(sign))
            value = self._define(target, definition) if definition else UNDEFINED
            self._assign(target, value, scope)

    def _assignment(self, node: Node) -> Value:
        target, sign, definition = node.children
        if sign == "=":
            value = self._define(target, definition)
        else:
            value = apply_operator(sign[0], self.evaluate(target), self.evaluate(definition))
        self._assign(target, value, None)
        return value

    def _define(self, target: Node, definition: Node) -> Value:
        if target.data != "name":
            return self.evaluate(definition)
        name = str(target.children[0])
        if name in self._unused_inputs and not _mentions(definition, name):
            return self._input(name, target)
        outer, self.assigned_name = self.assigned_name, name
        try:
            return self.evaluate(definition)
        finally:
            self.assigned_name = outer

    def _input(self, name: str, node: Node) -> Value:
        self.builder.position = self.source.position(start_of(node))
        return self.builder.call("tensor", tensor_arguments(name, self._unused_inputs.pop(name)))

    def _assign(self, target: Node, value: Value, scope: Scope | None, named: bool = True) -> None:
        """Match a pattern. Names are declared in `scope`; without one, they are reassigned."""
        match target.data:
            case "name":
                self._set(str(target.children[0]), value, scope, named)
            case "assignment":
                inner, _, default = target.children
                value = self.evaluate(default) if value is UNDEFINED else value
                self._assign(inner, value, scope, named)
            case "array" | "group":
                self._assign_items(items_of(target), value, scope, named)
            case "object":
                for entry in filter(None, items_of(target)):
                    if entry.data == "spread":
                        raise NotAScriptError("`...` is not supported in an object pattern.")
                    member = self.library.member(value, entry.children[0].value)
                    inner = entry if entry.data == "name" else entry.children[1]
                    self._assign(inner, member, scope, named)
            case "chain" if scope is None and target.children[-1].data != "arguments":
                self._store(target, value)
            case _:
                raise self.source.error("This cannot be assigned to.", start_of(target))

    def _assign_items(
        self, targets: list[Node | None], value: Value, scope: Scope | None, named: bool
    ) -> None:
        is_unknown = isinstance(value, Unknown)
        items = [value] * len(targets) if is_unknown else self.library.arrays.items(value)
        for index, target in enumerate(targets):
            if target and target.data == "spread":
                self._assign(target.children[1], items[index:], scope, named)
            elif target:
                item = items[index] if index < len(items) else UNDEFINED
                self._assign(target, item, scope, named)

    def _set(self, name: str, value: Value, scope: Scope | None, named: bool) -> None:
        scope = scope or self._scope.holder_of(name) or self._top
        scope.values[name] = value
        if named:
            self.builder.bind(name, value, scope.depth)

    def _store(self, target: Node, value: Value) -> None:
        *path, last = target.children
        holder, key = self.follow(path), self.key_of(last)
        if isinstance(holder, dict) and isinstance(key, str):
            holder[key] = value
        else:
            self.library.arrays.store(holder, key, value)
        if path[0].data == "name" and tensors_by_path(value, self.budget):
            name = str(path[0].children[0])
            if scope := self._scope.holder_of(name):
                self.builder.bind(name, scope.values[name], scope.depth)

    def _name(self, node: Node) -> Value:
        name = str(node.children[0])
        scope = self._scope.holder_of(name)
        if name in self._unused_inputs and (scope is None or scope.values[name] is UNDEFINED):
            self._set(name, self._input(name, node), scope, named=True)
            return self._name(node)
        if scope:
            return scope.values[name]
        if name in self.library.globals:
            return self.library.globals[name]
        known = [key for scope in self._scope.outwards() for key in scope.values]
        hint = suggestion(name, [*known, *self.library.globals])
        raise (InvalidInputError if hint else NotAScriptError)(f"`{name}` is not defined.{hint}")

    def _function(self, node: Node) -> Function:
        parameters, body = node.children[-2:]
        targets = [parameters] if parameters.data == "name" else items_of(parameters)
        closure = self._scope

        def call(args: list[Value]) -> Value:
            if self._call_depth == MAX_NESTING:
                raise PastLimitError(TOO_DEEP)
            caller, self._scope = self._scope, Scope(closure)
            self._call_depth += 1
            try:
                self._assign_items(targets, args, self._scope, named=False)
                if body.data != "block":
                    return self.evaluate(body)
                self._run(body.children[1:-1])
            except _Return as returned:
                return returned.value
            finally:
                self._scope = caller
                self._call_depth -= 1
            return UNDEFINED

        return Function("function", call)

    _arrow = _function


def _mentions(node: Node, name: str) -> bool:
    return any(use.children[0] == name for use in node.find_data("name"))
