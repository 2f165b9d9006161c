"""`vac mcp` as a real process, with the official client in both protocol eras."""

import asyncio
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kit import another_writer

REPORT = "# Report\n\nAll is well.\n"
REQUIRE = "--require", "report.md"
ERAS = {"legacy": "2025", "2026-07-28": "2026", "auto": "2026"}
SCRIPT = Path(__file__).parents[2] / "contrib" / "mcp_server.py"


def synchronous(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@pytest.fixture
def root(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def vac(root):
    def command(*argv):
        argv = [sys.executable, "-m", "vac", *argv]
        return subprocess.run(argv, cwd=root, input="", capture_output=True, encoding="utf-8")

    return command


@pytest.fixture
def connect(root):
    from mcp import Client, StdioServerParameters

    def client(*options, era="auto", program=("-m", "vac", "mcp", "-C", "workspace"), **env):
        server = StdioServerParameters(
            command=sys.executable,
            args=[*program, *options],
            cwd=root.parent,
            env={**os.environ, **env},
        )
        return Client(server, mode=era)

    return client


async def write(client, path="report.md", content=REPORT, **more):
    result = await client.call_tool("write_file", {"path": path, "content": content, **more})
    assert result.structured_content is None
    assert result.is_error == result.content[0].text.startswith("Error")
    return result.content[0].text


async def state(client):
    result = await client.call_tool("delivery_state")
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.parametrize("era", ERAS)
@synchronous
async def test_the_scenarios(connect, root, vac, era):
    from mcp import MCPError

    (root / "report.md").write_text("Last night's.\n", encoding="utf-8")
    async with connect(*REQUIRE, "--min-lines", "2", era=era) as client:
        assert client.protocol_version.startswith(ERAS[era])
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        read_only = {name: tool.annotations.read_only_hint for name, tool in tools.items()}
        assert read_only == {"write_file": False, "delivery_state": True}
        assert all(tool.annotations.open_world_hint is False for tool in tools.values())
        assert "report.md" in tools["write_file"].description
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("verify_claims", {"claims": []})

        refusals = [await write(client, "final.md") for _ in range(4)]
        assert all("[delivery] final.md" in text for text in refusals)
        assert "repeat" in refusals[-1]
        assert "[delivery]" in await write(client, "sub/report.md")
        assert "[too_small]" in await write(client, content="Short.")
        assert (await state(client))["unverified"] == ["report.md"]

        lines = [f"{number // 2}\n" for number in range(20)]
        appends = [write(client, content=line, append=True) for line in lines]
        await asyncio.gather(write(client), *appends)
        for mistake in {"content": None}, {"content": 7}, {"append": "maybe"}, {"mode": "a"}:
            assert "nothing was delivered" in await write(client, **mistake)
        assert (await client.call_tool("write_file")).is_error
        assert (await state(client))["complete"]
    assert os.listdir(root) == ["report.md"]
    assert (root / "report.md").read_text(encoding="utf-8") == REPORT + "".join(lines)
    assert vac("end").returncode == 0


@synchronous
async def test_an_edit_parts_and_another_writer(connect, root):
    file = root / "report.md"
    old = "".join(f"Line {number} of last night's report.\n" for number in range(60))
    file.write_text(old, encoding="utf-8")
    first, middle, last = old.replace("last night", "today").partition("Line 20 ")
    async with connect(*REQUIRE) as client:
        schema = (await client.list_tools()).tools[0].input_schema
        assert schema["required"] == ["path", "content"]
        await write(client, content=first, more=True)
        await write(client, content=middle, append=True, more=True)
        assert file.read_text(encoding="utf-8") == old and not (await state(client))["complete"]
        await write(client, content=last, append=True)
        await write(client, replace="Line 7 of", content="Line seven of")
        new = (first + middle + last).replace("Line 7 of", "Line seven of")
        assert file.read_text(encoding="utf-8") == new
        file.write_text(new + "A person's note.\n", encoding="utf-8")
        assert "A person's note." in await write(client, content=new + "The end.\n")
        assert file.read_text(encoding="utf-8") == new + "A person's note.\n"


async def while_locked(root, client, *calls, cancel):
    """Send the calls while another writer has the root, and cancel those at the given places."""
    with another_writer(root):
        tasks = [asyncio.create_task(write(client, **call)) for call in calls]
        await asyncio.sleep(0)
        await asyncio.wait_for(client.list_tools(), 10)
        for place in cancel:
            tasks[place].cancel()
        await asyncio.wait([tasks[place] for place in cancel])
        await asyncio.wait_for(client.list_tools(cache_mode="bypass"), 10)
        if client.protocol_version.startswith("2025"):  # The later protocol has no ping.
            await asyncio.wait_for(client.send_ping(), 10)
    return await asyncio.gather(*(task for task in tasks if not task.cancelled()))


@pytest.mark.parametrize("era", ["legacy", "2026-07-28"])
@synchronous
async def test_it_answers_while_it_waits_and_drops_what_is_cancelled(connect, root, era):
    appends = [{"content": f"Line {number}.\n", "append": True} for number in range(5)]
    async with connect(*REQUIRE, era=era) as client:
        await write(client)
        await while_locked(root, client, *appends, cancel=[0, 2])
        assert (await state(client))["complete"]
    text = (root / "report.md").read_text(encoding="utf-8")
    assert text == REPORT + "Line 1.\nLine 3.\nLine 4.\n"


@synchronous
async def test_a_file_is_not_completed_around_a_cancelled_part(connect, root):
    middle = {"content": "The middle.\n", "append": True, "more": True}
    last = {"content": "The end.\n", "append": True}
    async with connect(*REQUIRE) as client:
        await write(client, more=True)
        (answer,) = await while_locked(root, client, middle, last, cancel=[0])
        assert "gap" in answer and os.listdir(root) == []


def test_calls_sent_just_before_the_input_ends_still_land(root):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "pipe", "version": "1"}
    call = {"name": "write_file", "arguments": {"path": "report.md", "content": REPORT}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    sent = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    argv = [sys.executable, "-m", "vac", "mcp", *REQUIRE]
    subprocess.run(argv, cwd=root, input=sent.encode(), capture_output=True, check=True)
    assert (root / "report.md").read_text(encoding="utf-8") == REPORT


@synchronous
async def test_a_restart_opens_a_new_task(connect):
    for day in "Monday", "Tuesday":
        async with connect(*REQUIRE) as client:
            assert not (await state(client))["complete"]
            assert "All required" in await write(client, content=f"{REPORT}It is {day}.\n")


@synchronous
async def test_servers_that_overlap_share_the_task(connect):
    async with connect(*REQUIRE) as old, connect(*REQUIRE) as new:
        await write(old)
        assert (await state(new))["complete"]


@synchronous
async def test_a_restart_with_another_contract_starts_once_the_old_server_has_gone(connect, root):
    argv = [sys.executable, "-m", "vac", "mcp", *REQUIRE]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=root, **pipes) as old:
        old.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        old.stdin.flush()
        assert old.stdout.readline()
        async with connect("--require", "other.md") as new:
            assert len((await new.list_tools()).tools) == 2
            assert "nothing was delivered" in await write(new)
            old.kill()
            old.wait()
            assert "All required" in await write(new, "other.md")


@synchronous
async def test_without_a_contract_it_follows_the_open_task(connect, vac, root):
    async with connect() as client:
        assert "Wrote" in await write(client, "free.md")
        assert not (await state(client))["complete"]
        for name in "one.md", "two.md":
            assert vac("seal", "--require", name).returncode == 0
            assert "[delivery]" in await write(client, "free.md")
            assert "All required" in await write(client, name)
            assert vac("end").returncode == 0
            refusal = await write(client, "late.md")
            assert "has ended" in refusal
            assert str(root) not in refusal


@synchronous
async def test_a_stricter_task_is_joined_and_an_easier_one_is_not(connect, vac):
    vac("seal", *REQUIRE, "--min-lines", "9")
    async with connect(*REQUIRE, "--min-lines", "2") as client:
        assert "[too_small]" in await write(client)
        vac("end")
        vac("seal", *REQUIRE)
        assert "nothing was delivered" in await write(client)
    refused = vac("mcp", "--require", "other.md")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "vac end" in refused.stderr


@synchronous
async def test_the_script_starts_from_the_environment(connect, root):
    root.rmdir()
    env = {"VAC_DELIVERY": "report.md, b.csv", "VAC_MIN_BYTES": "10"}
    async with connect(program=[str(SCRIPT)], **env) as client:
        assert "[too_small]" in await write(client, content="Short.")
        assert "b.csv" in await write(client)
    assert os.listdir(root) == ["report.md"]


@synchronous
async def test_a_stray_whose_name_is_not_unicode_does_not_stop_the_server(connect, root):
    async with connect(*REQUIRE) as client:
        try:
            (root / os.fsdecode(b"caf\xe9")).touch()
        except (OSError, UnicodeError):
            pytest.skip("this file system takes only Unicode names")
        assert len((await state(client))["strays"]) == 1


@synchronous
async def test_sealed_claims_count_in_the_state(connect, root):
    claim = {"kind": "text_present", "path": "report.md", "value": "Costs fell"}
    (root.parent / "claims.json").write_text(json.dumps(claim), encoding="utf-8")
    async with connect(*REQUIRE, "--claims", "claims.json") as client:
        (root.parent / "claims.json").unlink()
        assert "call delivery_state" in await write(client)
        assert not (await state(client))["complete"]
        await write(client, content="Costs fell.\n", append=True)
        assert (await state(client))["complete"]


@synchronous
async def test_verify_claims_stays_in_the_root_and_runs_no_code(connect, root):
    (root.parent / "outside.md").write_text(REPORT, encoding="utf-8")
    quote = {"kind": "text_present", "path": "report.md", "value": "All is well"}
    code = {"kind": "python_api", "name": "json.loads"}
    expected = [
        (quote, "VERIFIED"),
        ({**quote, "value": "All is lost"}, "REFUTED"),
        ({**quote, "path": "../outside.md"}, "INCONCLUSIVE"),
        ({**quote, "path": str(root.parent / "outside.md")}, "INCONCLUSIVE"),
        (code, "INCONCLUSIVE"),
        ({**code, "allow_exec": True}, "INCONCLUSIVE"),
    ]
    claims, verdicts = map(list, zip(*expected, strict=True))
    async with connect(*REQUIRE, "--verify-tool") as client:
        assert (await client.list_tools()).tools[-1].annotations.read_only_hint
        await write(client)
        for sent in claims, json.dumps(claims):
            report = (await client.call_tool("verify_claims", {"claims": sent})).structured_content
            assert [result["verdict"] for result in report["results"]] == verdicts
        for arguments in {}, {"claims": "[{"}, {"claims": [code], "allow_exec": True}:
            assert (await client.call_tool("verify_claims", arguments)).is_error
    assert os.listdir(root) == ["report.md"]


def test_without_the_sdk_the_command_names_what_to_install(root, vac):
    # -S leaves out site-packages, and with it the SDK.
    argv = [sys.executable, "-S", "-m", "vac", "mcp", "-C", root, *REQUIRE]
    done = subprocess.run(argv, cwd=SCRIPT.parents[1], capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert "pip install 'mcp" in done.stderr
    assert "no task" in vac("audit").stderr.lower()


@synchronous
async def test_the_model_is_not_told_the_option_that_would_admit_a_file(connect, root):
    (root / "report.md").write_bytes(REPORT.encode())
    async with connect(*REQUIRE) as client:
        told = f"{await write(client, content=REPORT)} {await state(client)}"
    assert "[stale]" in told and "allow_s" not in told and "allow-s" not in told
