"""The page in Firefox, which Playwright cannot drive. A script that is added to the page reports what it drew."""

import json
import os
import shutil
import subprocess
import threading

import pytest

from aiesim.report.html.page import page
from tests.report.designs import traced

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "layout.css.prefers-color-scheme.content-override": 1,  # light
    # Firefox's own services stay off the network.
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.normandy.enabled": False,
}
PROBE = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
const colours = (canvas) => {
  const words = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  const hex = (word) => [0, 8, 16].map((shift) => ((word >> shift) & 255).toString(16).padStart(2, "0")).join("");
  return [...new Set(words)].map(hex);
};
const timer = setInterval(() => {
  const status = document.getElementById("buffer-status")?.value;
  if (!status && !errors.length) return;
  clearInterval(timer);
  requestAnimationFrame(() => setTimeout(() => {
    const drawn = Object.fromEntries([...document.querySelectorAll("canvas[id]")].map((c) => [c.id, colours(c)]));
    const { scrollWidth, clientWidth } = document.documentElement;
    dump(`REPORT ${JSON.stringify({ errors, status, drawn, fits: scrollWidth <= clientWidth })}\\n`);
  }));
}, 50);
</script></head>"""


def report_of(path, profile):
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(settings))
    command = [FIREFOX, "--headless", "--offline", "--no-remote", "--profile", profile, path.as_uri()]
    environment = os.environ | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as firefox:
        (deadline := threading.Timer(120, firefox.kill)).start()
        try:
            return next((json.loads(line[7:]) for line in firefox.stdout if line.startswith("REPORT ")), None)
        finally:
            deadline.cancel()
            firefox.terminate()


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox")
def test_every_chart_is_drawn(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(page(traced("fail")).replace("</head>", PROBE, 1), encoding="utf-8")
    report = report_of(path, tmp_path)
    assert report and (report["errors"], report["fits"]) == ([], True)
    assert report["status"].startswith("mem.out[0] has read 6 of 64")
    instance, running, failing = "6ea8f7", "5b93f0", "cf2b3a"
    assert instance in report["drawn"]["buffer-cells"]
    assert running in report["drawn"]["timeline-canvas"]
    assert failing in report["drawn"]["backlog"]
