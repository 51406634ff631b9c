import json
import shutil
import subprocess
import sys

import pytest

from inkgrade.cli.launcher_command import format_desktop_entry, format_shell_script, run_launcher_command

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the launchers are for Linux and macOS")

ARGUMENT = """పరీక్షలు 100% "a" 'b' $HOME `id` \\n"""
PRINT_ARGUMENTS = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", ARGUMENT]


def test_shell_script_preserves_its_arguments():
    output = subprocess.check_output(["sh", "-c", format_shell_script(PRINT_ARGUMENTS)])
    assert json.loads(output) == [ARGUMENT]


@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's gio on PATH")
def test_desktop_entry_preserves_its_arguments(tmp_path):
    entry = tmp_path / "test.desktop"
    entry.write_text(format_desktop_entry(PRINT_ARGUMENTS).replace("Terminal=true", ""), "utf-8")
    assert json.loads(subprocess.check_output(["gio", "launch", entry])) == [ARGUMENT]


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_launcher_serves_the_documents_directory(platform, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("platformdirs.user_documents_path", lambda: tmp_path / "Documents")
    monkeypatch.setattr("platformdirs.user_data_path", lambda: tmp_path / "share")
    monkeypatch.setattr(sys, "platform", platform)
    run_launcher_command()
    (path,) = tmp_path.rglob("inkgrade.*")
    assert capsys.readouterr().out == f"{path}\n" and path.stat().st_mode & 0o100
    assert f"serve {tmp_path}/Documents/inkgrade" in path.read_text("utf-8").replace('"', "")
