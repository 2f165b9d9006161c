"""One of the two files, loaded into this process: what it defines, and what a call does."""

from __future__ import annotations

import ast
import builtins
import dis
import inspect
import io
import os
import re
import sys
import time
from collections import abc
from contextlib import redirect_stdout
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from ...errors import shown
from . import constants, examples, hints, outcomes
from .loops import Watcher
from .outcomes import Freezer, Outcome, TooLarge
from .shapes import Shape, Value

MODULE = "subject"
MAX_YIELDS = 1000
MAX_SHOWN = 140
# Made-up arguments must not reach files, programs or the network, with or without a sandbox.
OUTSIDE = re.compile(
    r"os\.(ch(mod|own|flags)|exec|fork|kill|link|mkdir|posix_spawn|remove|rename|rmdir|setxattr"
    r"|spawn|startfile|symlink|system|truncate|utime)|shutil\.|socket\.|sqlite3\.|subprocess\."
)
# A number too large for a machine word is a limit of the machine, as memory is.
WORD_SIZE = re.compile(r"index-sized|too large to convert to C|repeated \w+ .* too long")
LONG_NUMBER = re.compile(r"(?<![-\d])\d{10}")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Plan(NamedTuple):
    """How to call a function, as the reference declares it."""

    shape: Shape
    guessed: bool  # some type is a guess
    blind: bool  # the types are guesses alone
    result: str  # the return hint
    given: dict[int, Value]  # those of the claim's inputs that fit, by their place in the list
    examples: list[Value]  # the same, and the doctests
    awkward: list[Value]  # examples with other collections, where types are guessed
    like_examples: list[Shape]


class _Stop(BaseException):
    pass


class Subject:
    def load(self, path: str, source: bytes) -> None:
        self.path = path
        self.tree, tree = ast.parse(source, path), ast.parse(source, path)
        self.watcher = Watcher(tree, self.tree)
        self.stopped: Outcome | None = None
        self.calling = False

        folder, package = Path(path).parent, list[str]()
        sys.path.insert(0, str(folder))
        while (folder / "__init__.py").is_file() and folder.name.isidentifier():
            folder, package = folder.parent, [folder.name, *package]
        if package:
            sys.path[0] = str(folder)
            sys.path.append(str(Path(path).parent))
        sys.argv = [path]
        self.module = sys.modules[MODULE] = ModuleType(MODULE)
        vars(self.module).update(self.watcher.hooks, __file__=path, __package__=".".join(package))
        known = set(sys.modules)
        exec(compile(tree, path, "exec", dont_inherit=True), vars(self.module))

        files = {m: getattr(m, "__file__", None) for n, m in sys.modules.items() if n not in known}
        nearby = {
            module: file
            for module, file in files.items()
            if file and Path(file).is_relative_to(folder) and "site-packages" not in file
        }
        self.modules, self.files = [*nearby, self.module], {*nearby.values(), path}
        classes = [v for m in self.modules for v in vars(m).values() if isinstance(v, type)]
        own = [each for each in classes if sys.modules.get(each.__module__) in self.modules]
        self.names = vars(self.module) | {c.__name__: c for c in classes} | vars(builtins)
        self.names |= hints.NAMES | {c.__name__: c for c in own}
        # Made now, because an event loop opens sockets, which a call may not.
        waits = any(isinstance(node, ast.AsyncFunctionDef) for node in ast.walk(self.tree))
        self.loop = import_module("asyncio").new_event_loop() if waits else None
        sys.addaudithook(self._audit)

    def public(self) -> list[str]:
        """The functions and methods that the file offers."""
        names = []
        for name, value in vars(self.module).items():
            if name.startswith("_") or getattr(value, "__module__", None) != MODULE:
                continue
            members = vars(value) if isinstance(value, type) else {}
            names += [f"{name}.{each}" for each in members if self._is_method(each, members[each])]
            if inspect.isroutine(value) or hasattr(value, "__wrapped__"):
                names.append(name)
        return names

    def _is_method(self, name: str, member: Any) -> bool:
        function = inspect.unwrap(getattr(member, "fget", member))
        operator = name.endswith("__") and not re.search("init|new|hash|attr|class", name)
        ours = inspect.isfunction(function) and function.__code__.co_filename == self.path
        return ours and (operator or not name.startswith("_"))

    def _find(self, name: str) -> Any:
        found: Any = self.module
        for part in name.split("."):
            found = getattr(found, part, None)
        return found.fget if isinstance(found, property) else found

    def parameters(self, name: str) -> list[str] | None:
        """The names that a caller can use, or None if there is no such function."""
        if not callable(function := self._find(name)):
            return None
        found = inspect.signature(function).parameters.values()
        return [p.name for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]

    def plan(self, name: str, keywords: list[str], inputs: list[str]) -> Plan | str:
        """How to call a function, or why that cannot be done."""
        function, (path, _, member) = self._find(name), name.rpartition(".")
        owner = self._find(path) if path else None
        if isinstance(inspect.getattr_static(owner, member, None), staticmethod | classmethod):
            owner = None
        given, known = {}, [name, *self.public()]
        for at, source in enumerate(inputs):
            try:
                call = examples.given(source, name, known)
            except SyntaxError as error:
                return f"input {at + 1} is not valid Python: {error.msg}"
            if call and (value := examples.arguments(call, function)):
                given[at] = value
        calls = islice(examples.doctests(self.tree, name), examples.MAX_DOCTESTS)
        seeds = [*given.values(), *filter(None, (examples.arguments(c, function) for c in calls))]
        reader, blind = hints.Reader(), True
        try:
            shape = reader.arguments(function, keywords, owner if isinstance(owner, type) else None)
            blind = reader.blind
        except (hints.NoInputs, TypeError, ValueError) as error:
            if not seeds:
                return f"{error}; give inputs"
            shape = Shape("some", tuple(each.shape for each in seeds))
        result = repr(hints.resolve(inspect.signature(function).return_annotation, function))
        guesses = reader.guesses
        guessed = blind or bool(guesses)
        like = [examples.loosened(each, guesses, function) for each in seeds if guessed]
        varied = seeds[: examples.MAX_VARIED]
        awkward = [new for each in varied for new in examples.awkward(each, guesses, function)]
        return Plan(shape, guessed, blind, result, given, seeds, awkward, like)

    def constants(self, name: str) -> list[Any]:
        """The constants in a function, and in all that it names."""
        values, names, waiting = [], set[str](), [self._find(name)]
        while waiting:
            thing = waiting.pop()
            thing = inspect.unwrap(getattr(thing, "fget", thing)) if callable(thing) else thing
            if isinstance(thing, type) and sys.modules.get(thing.__module__) in self.modules:
                waiting += [v for k, v in vars(thing).items() if k[:2] != "__" or callable(v)]
            elif inspect.isfunction(thing):
                values += [thing.__defaults__, thing.__kwdefaults__]
                waiting.append(thing.__code__)
            elif isinstance(thing, CodeType) and thing.co_filename in self.files:
                waiting += thing.co_consts
                fresh = [each for each in thing.co_names if each not in names]
                names.update(fresh)
                waiting += [
                    vars(m)[each] for each in fresh for m in self.modules if each in vars(m)
                ]
            else:
                values.append(thing)
        functions = (ast.FunctionDef, ast.AsyncFunctionDef)
        prose = {
            ast.get_docstring(n, False) for n in ast.walk(self.tree) if isinstance(n, functions)
        }
        return [each for value in values for each in constants.mine(value) if each not in prose]

    def call(self, name: str, source: str, hint: str, budget: outcomes.Budget) -> Outcome:
        """What `name(source)` does within `budget`."""
        self.watcher.reset(on=budget.watch)
        self.stopped, self.calling = None, True
        try:
            outcome = self._observe(self._find(name), source, hint, budget.steps)
        except (TooLarge, MemoryError, RecursionError, _Stop):
            outcome = Outcome(outcomes.SLOW, steps=budget.steps)
        finally:
            self.calling = False
        # The code may have caught what was raised to stop it, so its own outcome does not count.
        if self.watcher.verdict:
            return Outcome(outcomes.ENDLESS, text=f"({self.watcher.verdict})", steps=outcome.steps)
        return self.stopped or outcome

    def _observe(self, function: Any, source: str, hint: str, steps: int) -> Outcome:
        trace, printed = _Trace(self, steps), io.StringIO()
        try:
            with trace:
                args, kwargs = eval(f"(lambda *a, **k: (a, k))({source})", dict(self.names))
        except BaseException as error:
            return Outcome(outcomes.UNBUILT, text=f"({_text(error)})")
        given = {**dict(enumerate(args, 1)), **kwargs}
        # How far an iterator was read is no change to an argument.
        iterators = [each for each in given.values() if isinstance(each, hints.OneShot)]
        given = {key: value for key, value in given.items() if not isinstance(value, abc.Iterator)}
        freezer = Freezer(floats=bool(re.search(r"\bfloat\b", hint)))
        before = {key: _snapshot(value, freezer.met) for key, value in given.items()}
        started, misfit = time.process_time(), False
        try:
            with trace, redirect_stdout(printed):
                result = function(*args, **kwargs)
                eager = any(each._ended for each in iterators)
                result = _complete(result, hint, self.loop)
        except BaseException as error:
            if _is_machine_limit(error, source):
                raise TooLarge from None
            how, result, misfit = outcomes.RAISES, error, _is_misfit(error)
            status = error.code if isinstance(error, SystemExit) else None
            value = outcomes.lineage(type(error)), status if isinstance(status, int) else None
        else:
            how, value = outcomes.RETURNS, freezer(result)
            if isinstance(result, Yielded) and result.end is outcomes.CUT:
                freezer.aside[outcomes.CUT, None] = 1
            if isinstance(result, Yielded) and eager:
                freezer.aside[outcomes.EAGER, None] = 1
        text, changes = _text(result), []
        for key, argument in given.items():
            after = _snapshot(argument, {})
            if after[0] != before[key][0]:
                changes.append((key, after[0]))
                text += f", and leaves argument {key} as {_text(argument)}"
            freezer.aside.update(what for what, _ in after[1] - before[key][1])
        if printed.getvalue():
            freezer.aside[outcomes.PRINTS, freezer(printed.getvalue())] = 1
        return Outcome(
            how,
            value,
            tuple(changes),
            frozenset(freezer.aside.items()),
            text,
            arcs=frozenset(trace.arcs),
            steps=trace.steps + freezer.nodes,
            seconds=time.process_time() - started,
            misfit=misfit,
            began=any(each._read for each in iterators),
        )

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if self.calling and ((event == "open" and args[2] & WRITING) or OUTSIDE.match(event)):
            if event == "os.kill" and args[0] == os.getpid():
                return
            self.stopped = Outcome(outcomes.ACTS, text=f"({event}), which is stopped")
            raise _Stop


class _Trace:
    """Counts the lines that run in the file and its neighbours, and notes the paths taken."""

    def __init__(self, subject: Subject, limit: int) -> None:
        self.subject, self.limit, self.steps, self.last = subject, limit, 0, 0
        self.arcs: set[tuple[int, int]] = set()

    def __enter__(self) -> None:
        sys.settrace(self._enter)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def _enter(self, frame: FrameType, event: str, arg: object) -> Any:
        return self._line if frame.f_code.co_filename in self.subject.files else None

    def _line(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line":
            line = frame.f_lineno if frame.f_code.co_filename == self.subject.path else 0
            self.arcs.add((self.last, line))
            self.last, self.steps = line, self.steps + 1
            if self.steps > self.limit:
                self.subject.stopped = Outcome(outcomes.SLOW, steps=self.steps)
                raise _Stop
        return self._line


class Yielded(NamedTuple):
    """What came out of an iterator, and how it ended."""

    marker: type
    items: list[Any]
    end: object

    def __repr__(self) -> str:
        return f"an iterator over {self.items!r}" + (f", then {self.end!r}" if self.end else "")


def _complete(result: Any, hint: str, loop: Any) -> Any:
    """Runs what the call only set up: a coroutine, or iterators, one inside another too."""
    if loop and inspect.iscoroutine(result):
        return loop.run_until_complete(result)
    if type(result) in (list, tuple) and any(isinstance(each, abc.Iterator) for each in result):
        result = type(result)(_complete(each, "", None) for each in result)
    if not isinstance(result, abc.Iterable if re.match(r"[\w.]*Iterable", hint) else abc.Iterator):
        return result
    items: list[Any] = []
    try:
        for item in result:
            if len(items) == MAX_YIELDS:
                return Yielded(Yielded, items, outcomes.CUT)
            items.append(_complete(item, "", None))
    except Exception as error:
        if not items or isinstance(error, MemoryError | RecursionError):
            raise
        return Yielded(Yielded, items, error)
    return Yielded(Yielded, items, None)


def _snapshot(value: object, met: dict[int, object]) -> tuple[Any, frozenset[Any]]:
    freezer = Freezer()
    frozen = freezer(value)
    met.update(freezer.met)
    return frozen, frozenset(freezer.aside.items())


def _is_machine_limit(error: BaseException, source: str) -> bool:
    text = _text(error)
    if "sys.maxsize" in text:  # islice says so of a negative number too
        return bool(LONG_NUMBER.search(source))
    return isinstance(error, MemoryError) or bool(WORD_SIZE.search(text))


def _is_misfit(error: BaseException) -> bool:
    """Whether Python, and no `raise` statement, objected to a type."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None or not isinstance(error, TypeError | AttributeError):
        return False
    code = trace.tb_frame.f_code
    return dis.opname[code.co_code[trace.tb_lasti]] != "RAISE_VARARGS"


def _text(value: object) -> str:
    try:
        return shown(repr(value), MAX_SHOWN)
    except Exception:
        return f"a value of type {type(value).__name__}"
