"""The studio from another host."""

import os
import re
import secrets
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from edge_color.pictures import write_picture
from tests.studio.footage import scene
from tests.studio.pages import QUIET, teach_the_red_ball

DEVICE, LAPTOP = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def two_hosts(need):
    """Two new network namespaces, joined to each other and to nothing else."""
    if os.geteuid():
        pytest.skip("only root can make network namespaces")
    ip = need("ip")
    names = [f"edge-color-{secrets.token_hex(4)}" for _ in range(2)]
    with ExitStack() as stack:
        for name in names:
            subprocess.run([ip, "netns", "add", name], check=True)
            stack.callback(subprocess.run, [ip, "netns", "delete", name])
        commands = [f"-n {names[0]} link add cable type veth peer name cable netns {names[1]}"]
        for name, address in zip(names, (DEVICE, LAPTOP), strict=True):
            commands.append(f"-n {name} address add {address}/24 dev cable")
            commands.append(f"-n {name} link set cable up")
        for command in commands:
            subprocess.run([ip, *command.split()], check=True)
        yield [[ip, "netns", "exec", name] for name in names]


def test_another_host_needs_the_token_and_is_told_of_a_new_one(two_hosts, serve, playwright, need):
    on_device, on_laptop = two_hosts
    write_picture("scene.png", scene())
    launcher = Path("chromium").resolve()
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*on_laptop, need("chromium")])} "$@"\n')
    launcher.chmod(0o700)

    def start():
        arguments = "calibrate", "scene.png", "--order", "bgr", "--serve", f"{DEVICE}:8000"
        return serve(*arguments, "-o", "ball.json", "--overwrite", prefix=on_device)

    command, url = start()
    with playwright.chromium.launch(executable_path=launcher, args=QUIET) as browser:
        context = browser.new_context(viewport={"width": 900, "height": 640})
        page = context.new_page()
        for path in ("", "?token=wrong", "status.json", "original.mjpg", "palette.json"):
            assert page.goto(f"http://{DEVICE}:8000/{path}").status == 401
        page.goto(url)
        teach_the_red_ball(page)
        assert "token" not in page.url
        assert [(each["httpOnly"], each["sameSite"]) for each in context.cookies()] == [
            (True, "Strict")
        ]

        command.terminate()
        command.wait()
        _, new_url = start()
        expect(page.locator("#notice")).to_contain_text(re.compile("new token.*journalctl"))
        context.new_page().goto(new_url)
        expect(page.locator("#state")).to_have_text("playing")
