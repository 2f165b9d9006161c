"""Does vac help? One model, the same tasks and seeds, with a plain write tool and with vac.

With no options, replay the shipped recording onto a real disk and score it, offline.
With --url and --model, record a new one from an OpenAI-compatible endpoint, then score that.
"""

import argparse
import hashlib
import json
import os
import re
import sys
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import product
from pathlib import Path

# From a bare clone, this is where vac and the adapter are.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from comparison_arms import ARMS, Episode, Json, Model, play
from comparison_report import tables
from comparison_tasks import EXPECTED, SYSTEM, TASKS

from vac.errors import VacError, shown

Key = tuple[int, str, str]  # An episode's seed, task and arm.

ARCHIVE = Path(__file__).with_suffix(".jsonl")
FIRST_SEED = 101
SEEDS = 3
SAMPLING = {"temperature": 0.7}
TIMEOUT_SECONDS = 3600
ERROR_ROOM = 400
# A recording is only scored against the questions that it answers.
QUESTIONS = hashlib.sha256(
    json.dumps([SYSTEM, EXPECTED, {name: task.prompt for name, task in TASKS.items()}]).encode()
).hexdigest()


class Failure(Exception):
    pass


def endpoint(url: str, key: str | None, fields: Json) -> Model:
    def ask(request: Json) -> Json:
        body = json.dumps(fields | request).encode()
        try:
            post = urllib.request.Request(url, body, {"Content-Type": "application/json"})
            if key:
                post.add_unredirected_header("Authorization", f"Bearer {key}")
            with urllib.request.urlopen(post, timeout=TIMEOUT_SECONDS) as response:
                answer = response.read()
        except urllib.error.HTTPError as error:
            with error:
                said = error.read().decode(errors="replace")
            raise Failure(f"the endpoint answered {error.code}: {said}") from None
        except (OSError, ValueError, HTTPException) as error:
            raise Failure(f"no answer from the endpoint: {error}") from None
        try:
            return turn_of(json.loads(answer))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Failure(f"not a chat completion with token counts: {answer!r}") from None

    return ask


def turn_of(reply: Json) -> Json:
    choice, usage = reply["choices"][0], reply["usage"]
    message = {"role": "assistant", "content": choice["message"].get("content") or ""}
    if calls := choice["message"].get("tool_calls"):
        message["tool_calls"] = calls
    tokens = [int(usage["prompt_tokens"]), int(usage["completion_tokens"])]
    return {"message": message, "finish_reason": choice.get("finish_reason"), "tokens": tokens}


def record(args: argparse.Namespace, path: Path) -> None:
    """Write a line of settings, then a line for each episode as it ends."""
    url = args.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    key = os.environ[args.key_env].strip() if args.key_env else None
    fields = {"model": args.model, **SAMPLING, **args.request}
    settings = {"questions": QUESTIONS, "seeds": args.seeds, "request": fields}
    earlier, recorded = load(path) if args.resume else (settings, {})
    if earlier != settings:
        raise Failure(f"{path.name} was recorded with other settings: {earlier}")
    plan = list(product(range(FIRST_SEED, FIRST_SEED + args.seeds), TASKS, ARMS))
    saving, stopped = threading.Lock(), threading.Event()

    def save(line: Json) -> None:
        print(json.dumps(line, separators=(",", ":")), file=file, flush=True)

    def run(planned: Key) -> None:
        if planned in recorded or stopped.is_set():
            return
        seed, task, arm = planned
        defaults = {"seed": seed, "max_tokens": TASKS[task].max_tokens}
        sent = {name: value for name, value in (defaults | fields).items() if value is not None}
        try:
            turns = play(task, arm, endpoint(url, key, sent)).turns
        except BaseException:
            stopped.set()
            raise
        with saving:
            save({"seed": seed, "task": task, "arm": arm, "turns": turns})
            recorded[planned] = turns
            print(f"{len(recorded)}/{len(plan)}: {task}, seed {seed}, {arm}", file=sys.stderr)

    file = path.open("a" if args.resume else "x", encoding="utf-8", newline="")
    try:
        with file, ThreadPoolExecutor(args.jobs) as pool:
            if not args.resume:
                save(settings)
            list(pool.map(run, plan))
    finally:
        if not (recorded or args.resume):  # The settings alone would only block the next try.
            path.unlink()


def load(path: Path) -> tuple[Json, dict[Key, list[Json]]]:
    """An archive's settings, and each episode's turns."""
    try:
        settings, *lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        if settings["questions"] != QUESTIONS:
            raise Failure(f"{path.name} holds no recording of today's tasks")
        return settings, {(e["seed"], e["task"], e["arm"]): e["turns"] for e in lines}
    except (ValueError, LookupError, TypeError) as error:
        raise Failure(f"{path.name} is not a sound recording: {error!r}") from None


def replay(task: str, arm: str, recorded: list[Json]) -> Episode:
    turns = iter(recorded)
    return play(task, arm, lambda _: next(turns, None))


def drift(recorded: list[Json], episode: Episode) -> str | None:
    """Where today's code parts from the recording. Decisions are compared, never their wording."""
    for number, (then, now) in enumerate(zip(recorded, episode.turns, strict=False), 1):
        if then["decisions"] != now["decisions"]:
            return f"turn {number} was {then['decisions']} and is now {now['decisions']}"
    if len(episode.turns) < len(recorded):
        return f"it now ends after turn {len(episode.turns)} of {len(recorded)}"
    if episode.cut_short and len(recorded) < TASKS[episode.task].turns:
        return f"it now goes on after turn {len(recorded)}, where the recording ends"
    return None


def score(path: Path) -> str:
    """Only a task and seed that every arm has finished counts."""
    settings, recorded = load(path)
    episodes, drifted = [], []
    try:
        for (seed, task, arm), turns in sorted(recorded.items()):
            if all((seed, task, other) in recorded for other in ARMS):
                episodes.append(episode := replay(task, arm, turns))
                if change := drift(turns, episode):
                    drifted.append(f"  {task}, seed {seed}, {arm}: {change}")
        if not episodes:
            raise Failure(f"{path.name} holds no task that every arm has finished")
        model, planned = settings["request"]["model"], settings["seeds"] * len(TASKS)
        figures = tables(episodes)
    except (ValueError, LookupError, TypeError) as error:
        raise Failure(f"{path.name} is not a sound recording: {error!r}") from None
    each = len(episodes) // len(ARMS)
    partial = "" if each == planned else f", of {planned} planned"
    lines = [f"{model}: {each} episodes an arm{partial}. In brackets, 95% intervals."]
    lines += ["", *figures.splitlines(), "", *(tally(episodes, arm) for arm in ARMS)]
    if drifted:
        lines += ["Decided differently today, so the model's later turns answer other replies:"]
    lines += drifted or ["Today's code decides every call as it did at recording."]
    return "\n".join(map(printable, lines))


def tally(episodes: list[Episode], arm: str) -> str:
    own = [episode for episode in episodes if episode.arm == arm]
    counts = Counter(d for episode in own for turn in episode.turns for d in turn["decisions"])
    calls = ", ".join(f"{count} {decision}" for decision, count in counts.most_common()) or "none"
    return f"{arm}: {calls}. Episodes out of turns: {sum(e.cut_short for e in own)}."


def printable(text: str) -> str:
    return shown(text, ERROR_ROOM).encode("ascii", "backslashreplace").decode()


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--archive", type=Path, metavar="FILE", help="the recording to score, or a new one to make")
    add("--url", help="the endpoint's base URL, such as http://127.0.0.1:8080/v1")
    add("--model", metavar="NAME", help="the model's name at that endpoint")
    add("--key-env", metavar="NAME", help="the variable with the API key; else none is sent")
    add("--seeds", type=int, default=SEEDS, metavar="N", help=f"runs of each task ({SEEDS})")
    add("--jobs", type=int, default=1, metavar="N", help="episodes to run at once (1)")
    add("--resume", action="store_true", help="add the episodes that --archive lacks")
    add("--request", type=json.loads, default={}, metavar="JSON", help="fields; null drops one")
    args = parser.parse_args(argv)
    if bool(args.url) != bool(args.model):
        parser.error("recording needs both --url and --model")
    if args.url and not args.url.startswith(("http://", "https://")):
        parser.error("--url starts with http:// or https://")
    if args.resume and not (args.url and args.archive):
        parser.error("--resume needs --url, --model and --archive")
    if min(args.seeds, args.jobs) < 1 or not isinstance(args.request, dict):
        parser.error("--seeds and --jobs are at least 1, and --request a JSON object")
    if args.key_env and not re.fullmatch(r"\s*[!-~]+\s*", os.environ.get(args.key_env, "")):
        parser.error("the variable that --key-env names holds no key")
    return args


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    path = args.archive or ARCHIVE
    try:
        if args.url:
            path = args.archive or Path(time.strftime("comparison-%Y%m%d-%H%M%S.jsonl"))
            print(printable(f"Recording to {path}"), file=sys.stderr)
            record(args, path)
        print(score(path))
    except (Failure, OSError, VacError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "Stopped. --archive FILE scores what is there, and --resume goes on.", file=sys.stderr
        )
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
