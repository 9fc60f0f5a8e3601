"""Follows a script's syntax tree on shapes and constants alone, and so builds its Graph."""

import functools
import re
from collections.abc import Callable, Mapping
from types import MappingProxyType

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError, Position
from playground.core.graph import UNDEFINED, Array, Graph
from playground.core.limits import MAX_NESTING
from playground.sources.script.expressions import Expressions
from playground.sources.script.lexer import NAME, TOO_DEEP
from playground.sources.script.library import module
from playground.sources.script.source import Source
from playground.sources.script.syntax import Tree, items_of, parse_syntax, start_of
from playground.sources.script.values import (
    Builtin,
    Function,
    Vacancy,
    Value,
    apply_operator,
    as_unknown,
    suggestion,
    tensors_by_path,
)
from playground.sources.script.variables import (
    Scope,
    hoisted,
    names_in,
    require_all_used,
    tensor_arguments,
)

_IMPORT = re.compile(r"import\s*(.*?)(?:from)?\s*['\"‘“](.*).", re.DOTALL)
_IMPORTED_NAME = re.compile(rf"(?:({NAME}|\*)\s*as\s+)?({NAME})")
_READ_ONLY = ("undefined", "NaN", "Infinity")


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
        # By the id of the first statement.
        self._hoisted: dict[int, dict[str, Value]] = {}

    def graph(self) -> Graph:
        script = parse_syntax(self.source)
        try:
            self._run(script.children)
        except _Return as returned:
            self.builder.show(returned.value)
        except RecursionError:
            raise PastLimitError(TOO_DEEP, self.builder.position) from None
        try:
            require_all_used(self._unused_inputs)
            if not self.builder.step_count:
                hint = f": {self._uncalled[0]} is never called" if self._uncalled else ""
                # With no code at all there is nothing that a program's run could add.
                kind = NotAScriptError if script.children or self.source.is_page else PastLimitError
                raise kind(f"The script makes no tensor{hint}.")
            return self.builder.graph()
        except InvalidInputError as error:
            raise error.at(Position(1, 1)) from None

    def _run(self, statements: list[Tree]) -> None:
        if statements:
            self._open_scope(statements)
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

    def _open_scope(self, statements: list[Tree]) -> None:
        scope, first = self._scope, statements[0]
        if id(first) not in self._hoisted:
            self._hoisted[id(first)] = hoisted(statements, is_block=scope.is_block)
        scope.values = self._hoisted[id(first)] | scope.values
        directive = self.source.code.startswith(("'use strict'", '"use strict"'), start_of(first))
        scope.is_strict |= directive and not scope.is_block

    def _hoist(self, function: Tree) -> None:
        if not (name := function.children[1]):
            return
        holder = self._scope.holder_of(name)
        if self._scope.is_block and holder not in (None, self._scope):
            message = f"Whether this `{name}` replaces the outer one depends on strict mode."
            raise self.source.error(message, start_of(function), NotAScriptError)
        self._scope.values[str(name)] = self._closure(function, self._scope)
        self._uncalled.append(str(name))

    def _block(self, node: Tree) -> None:
        outer, self._scope = self._scope, Scope(self._scope, is_block=True)
        try:
            self._run(node.children[1:-1])
        finally:
            self._scope = outer

    def _expression_statement(self, node: Tree) -> None:
        self.builder.show(self.evaluate(node.children[0]))

    def _return_statement(self, node: Tree) -> None:
        raise _Return(self.evaluate(node.children[1]) if node.children[1] else UNDEFINED)

    def _try_statement(self, node: Tree) -> None:
        _, body, _handler, final = node.children
        try:
            self.evaluate(body)
        except _Return:
            if final:
                self.evaluate(final)
            raise
        if final:
            self.evaluate(final)

    def _import_statement(self, node: Tree) -> None:
        if "/tfjs-backend-webgpu" in node.children[0]:
            self.library.prefer_webgpu(self.source.position(start_of(node)))
        # Python's `import tensorflow as tf` needs nothing, and neither does a bare import.
        if not (match := _IMPORT.match(node.children[0])) or not match[1]:
            return
        library = module(match[2])
        whole, _, members = match[1].partition("{")
        for _, alias in _IMPORTED_NAME.findall(whole):
            self._scope.values[alias] = library
        for name, alias in _IMPORTED_NAME.findall(members):
            self._scope.values[alias] = self.library.member(library, name or alias)

    def _declaration(self, node: Tree) -> None:
        keyword, *declarators = node.children
        for declarator in declarators:
            target, sign, definition = declarator.children
            if sign not in (None, "="):
                raise self.source.error(f"Unexpected `{sign}`.", start_of(sign))
            if keyword == "var" and not definition:
                continue
            names = set(names_in(target))
            # An input stands in for the whole declaration.
            is_constant = keyword == "const" and names.isdisjoint(self._unused_inputs)
            value = self._define(target, definition) if definition else UNDEFINED
            self._scope.constants -= names
            self._assign(target, value, None if keyword == "var" else self._scope)
            if is_constant:
                self._scope.constants |= names

    def _assignment(self, node: Tree) -> Value:
        target, sign, definition = node.children
        if _is_member(target):
            holder, key = self._place(target)
            current = functools.partial(self.library.member, holder, key)
            store: Callable[[Value], None] = functools.partial(self._store, target, holder, key)
        else:
            current = functools.partial(self.evaluate, target)
            store = functools.partial(self._assign, target, scope=None)
        if sign == "=":
            value = self._define(target, definition)
        else:
            value = apply_operator(sign[0], current(), self.evaluate(definition))
        store(value)
        return value

    def _define(self, target: Tree, definition: Tree) -> Value:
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

    def _input(self, name: str, node: Tree) -> Value:
        self.builder.position = self.source.position(start_of(node))
        return self.builder.call("tensor", tensor_arguments(name, self._unused_inputs.pop(name)))

    def _assign(self, target: Tree, value: Value, scope: Scope | None, named: bool = True) -> None:
        """Match a pattern. Names are declared in `scope`; without one, they are reassigned."""
        match target.data:
            case "name":
                self._set(str(target.children[0]), value, scope, named)
            case "assignment":
                inner, _, default = target.children
                value = self.evaluate(default) if value is UNDEFINED else value
                self._assign(inner, value, scope, named)
            case "group" if len(target.children) == 3 and target.children[1]:
                self._assign(target.children[1], value, scope, named)
            case "array" | "group":
                self._assign_items(items_of(target), value, scope, named)
            case "object":
                for entry in filter(None, items_of(target)):
                    if entry.data == "spread":
                        raise NotAScriptError("`...` is not supported in an object pattern.")
                    member = self.library.member(value, self.key_in(entry))
                    inner = entry if entry.data == "name" else entry.children[1]
                    self._assign(inner, member, scope, named)
            case "chain" if scope is None and _is_member(target):
                self._store(target, *self._place(target), value)
            case _:
                raise self.source.error("This cannot be assigned to.", start_of(target))

    def _assign_items(
        self, targets: list[Tree | None], value: Value, scope: Scope | None, named: bool
    ) -> None:
        unknown = as_unknown(value)
        items = [unknown] * len(targets) if unknown else self.library.arrays.items(value)
        for index, target in enumerate(targets):
            if target and target.data == "spread":
                self._assign(target.children[1], unknown or items[index:], scope, named)
            elif target:
                item = items[index] if index < len(items) else UNDEFINED
                self._assign(target, item, scope, named)

    def _set(self, name: str, value: Value, scope: Scope | None, named: bool) -> None:
        if scope is None:
            scope, value = self._reassigned(name), self.flow.stored(value)
        self.flow.write(scope, name)
        scope.values[name] = value
        if named:
            self.builder.bind(name, value, scope.depth)

    def _reassigned(self, name: str) -> Scope:
        scope = self._scope.holder_of(name)
        if scope is None:
            if self._scope.is_strict or name in _READ_ONLY:
                raise NotAScriptError(f"`{name}` is not a declared variable.")
            return self._top
        if name in scope.constants:
            raise InvalidInputError(f"`{name}` is a constant. Declare it with `let` to change it.")
        _require_declared(scope, name)
        return scope

    def _place(self, target: Tree) -> tuple[Value, Value]:
        *path, last = target.children
        return self.follow(path), self.key_of(last)

    def _store(self, target: Tree, holder: Value, key: Value, value: Value) -> None:
        if isinstance(holder, dict) and not isinstance(holder, Builtin) and isinstance(key, str):
            self.flow.write(holder)
            holder[key] = self.flow.stored(value)
        else:
            self.library.arrays.store(holder, key, value)
        root = target.children[0]
        if root.data == "name" and tensors_by_path(value, self.budget):
            name = str(root.children[0])
            if scope := self._scope.holder_of(name):
                self.builder.bind(name, scope.values[name], scope.depth)

    def _name(self, node: Tree) -> Value:
        name = str(node.children[0])
        scope = self._scope.holder_of(name)
        self.flow.read(scope or self._top, name)
        if name in self._unused_inputs and (
            scope is None or scope.values[name] in (UNDEFINED, Vacancy.UNDECLARED)
        ):
            self._set(name, self._input(name, node), scope or self._top, named=True)
            return self._name(node)
        if scope:
            _require_declared(scope, name)
            return scope.values[name]
        if name in self.library.globals:
            return self.library.globals[name]
        known = [key for scope in self._scope.outwards() for key in scope.values]
        hint = suggestion(name, [*known, *self.library.globals])
        raise (InvalidInputError if hint else NotAScriptError)(f"`{name}` is not defined.{hint}")

    def _function(self, node: Tree) -> Function:
        if not (name := node.children[1]):
            return self._arrow(node)
        # A function expression sees its own name, and nothing else does.
        scope = Scope(self._scope)
        scope.depth = self._scope.depth
        scope.constants.add(str(name))
        scope.values[str(name)] = function = self._closure(node, scope)
        return function

    def _arrow(self, node: Tree) -> Function:
        return self._closure(node, self._scope)

    def _closure(self, node: Tree, closure: Scope) -> Function:
        parameters, body = node.children[-2:]
        targets = [parameters] if parameters.data == "name" else items_of(parameters)
        unset = dict.fromkeys(names_in(parameters), Vacancy.UNDECLARED)

        def call(args: list[Value]) -> Value:
            if self._call_depth == MAX_NESTING:
                raise PastLimitError(TOO_DEEP)
            caller, self._scope = self._scope, Scope(closure)
            self._scope.values |= unset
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

        keyword = node.children[0]
        if isinstance(keyword, str) and keyword.startswith("async"):
            return Function("function", lambda args: self.flow.promise(lambda: call(args)))
        return Function("function", call)


def _is_member(target: Tree) -> bool:
    return target.data == "chain" and target.children[-1].data != "arguments"


def _require_declared(scope: Scope, name: str) -> None:
    if scope.values[name] is Vacancy.UNDECLARED:
        raise InvalidInputError(f"`{name}` is used before its declaration.")


def _mentions(node: Tree, name: str) -> bool:
    return any(use.children[0] == name for use in node.find_data("name"))
