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
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from http.client import HTTPException
from itertools import product
from pathlib import Path

# From a bare clone, this is where vac and the adapter are.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from comparison_arms import ARMS, MAX_TURNS, Episode, Json, Model, play
from comparison_report import table
from comparison_tasks import SYSTEM, TASKS

from vac.errors import VacError, shown

ARCHIVE = Path(__file__).with_suffix(".jsonl")
SEEDS = 3
SAMPLING = {"temperature": 0.7, "max_tokens": 200}
TIMEOUT_SECONDS = 600
ERROR_ROOM = 400
# A recording is only scored against the questions that it answers.
QUESTIONS = hashlib.sha256(
    json.dumps([SYSTEM, {name: task.prompt for name, task in TASKS.items()}]).encode()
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


def record(args: argparse.Namespace) -> Iterator[Json]:
    """An archive's lines: the settings, then one pair of episodes for each seed and task."""
    url = args.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    key = os.environ[args.key_env].strip() if args.key_env else None
    fields = {"model": args.model, **SAMPLING, **args.request}
    yield {"questions": QUESTIONS, "seeds": args.seeds, "request": fields}
    pairs = list(product(range(1, args.seeds + 1), TASKS))
    for number, (seed, task) in enumerate(pairs, 1):
        print(f"{number}/{len(pairs)}: {task}, seed {seed}", file=sys.stderr)
        sent = {name: v for name, v in ({"seed": seed} | fields).items() if v is not None}
        model = endpoint(url, key, sent)
        yield {"task": task, "seed": seed} | {arm: play(task, arm, model).turns for arm in ARMS}


def save(lines: Iterator[Json], path: Path) -> None:
    """Line by line, so that an interrupted run keeps its pairs. Never over an existing file."""
    file, written = path.open("x", encoding="utf-8", newline=""), 0
    try:
        with file:
            for line in lines:
                print(json.dumps(line, separators=(",", ":")), file=file, flush=True)
                written += 1
    finally:
        if written <= 1:  # The settings alone would only block the next try.
            path.unlink()


def replay(pair: Json, arm: str, *, calls_of: str | None = None) -> Episode:
    turns = iter(pair[calls_of or arm])
    return play(pair["task"], arm, lambda _: next(turns, None))


def drift(recorded: list[Json], episode: Episode) -> str | None:
    """Where today's code parts from the recording. Decisions are compared, never their wording."""
    for number, (then, now) in enumerate(zip(recorded, episode.turns, strict=False), 1):
        if then["decisions"] != now["decisions"]:
            return f"turn {number} was {then['decisions']} and is now {now['decisions']}"
    if len(episode.turns) < len(recorded):
        return f"it now ends after turn {len(episode.turns)} of {len(recorded)}"
    if episode.cut_short and len(recorded) < MAX_TURNS:
        return f"it now goes on after turn {len(recorded)}, where the recording ends"
    return None


def score(path: Path) -> str:
    episodes, drifted = [], []
    try:
        settings, *pairs = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        if settings["questions"] != QUESTIONS or not pairs:
            raise Failure(f"{path.name} holds no recording of today's tasks")
        for pair, arm in product(pairs, ARMS):
            episodes.append(episode := replay(pair, arm))
            if change := drift(pair[arm], episode):
                drifted.append(f"  {pair['task']}, seed {pair['seed']}, {arm}: {change}")
        model, planned = settings["request"]["model"], settings["seeds"] * len(TASKS)
        figures = table(episodes)
        # vac's description changes what the model sends, so this is the gates' own share.
        ungated = sum(replay(pair, "plain", calls_of="vac").destroyed for pair in pairs)
    except (ValueError, LookupError, TypeError) as error:
        raise Failure(f"{path.name} is not a sound recording: {error!r}") from None
    partial = "" if len(pairs) == planned else f", of {planned} planned"
    lines = [f"{model}: {len(pairs)} episodes an arm{partial}. In brackets, 95% intervals."]
    lines += ["", *figures.splitlines(), "", *(tally(episodes, arm) for arm in ARMS)]
    lines += [f"Episodes of the vac arm that destroy data through the plain tool: {ungated}."]
    if drifted:
        lines += ["Decided differently today, so the model's later turns answer other replies:"]
    lines += drifted or ["Today's code decides every call as it did at recording."]
    return "\n".join(map(printable, lines))


def tally(episodes: list[Episode], arm: str) -> str:
    own = [episode for episode in episodes if episode.arm == arm]
    counts = Counter(d for episode in own for turn in episode.turns for d in turn["decisions"])
    calls = ", ".join(f"{count} {decision}" for decision, count in counts.most_common()) or "none"
    return f"Writes, {arm}: {calls}. Episodes out of turns: {sum(e.cut_short for e in own)}."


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
    add("--request", type=json.loads, default={}, metavar="JSON", help="fields; null drops one")
    args = parser.parse_args(argv)
    if bool(args.url) != bool(args.model):
        parser.error("recording needs both --url and --model")
    if args.url and not args.url.startswith(("http://", "https://")):
        parser.error("--url starts with http:// or https://")
    if args.seeds < 1 or not isinstance(args.request, dict):
        parser.error("--seeds is at least 1, and --request a JSON object")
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
            save(record(args), path)
        print(score(path))
    except (Failure, OSError, VacError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Score the finished pairs with --archive FILE.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
