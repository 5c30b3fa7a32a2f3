import os
import subprocess
import sysconfig

import pytest

from tests.support import ROOT


@pytest.fixture(scope="session")
def r_environment(tmp_path_factory):
    """The variables under which R finds the package, installed from the checkout, and no user's settings.

    R_BIN is the folder of the R to test, if that is not the one on the PATH.
    """
    folder = tmp_path_factory.mktemp("r")
    (library := folder / "library").mkdir()
    # R CMD check reads a repository's index. An empty local one keeps it off the network.
    (index := folder / "src/contrib").mkdir(parents=True)
    (index / "PACKAGES").touch()
    (profile := folder / "profile.R").write_text(f'options(repos = c(CRAN = "{folder.as_uri()}"))\n')
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("JMPRIOR_")}
    environment = inherited | {"R_LIBS": str(library), "R_PROFILE_USER": str(profile), "LC_ALL": "C.UTF-8"}
    # The second folder has the jmprior program, which the help pages' examples and the vignette start.
    folders = [os.environ.get("R_BIN"), sysconfig.get_path("scripts"), os.environ["PATH"]]
    environment["PATH"] = os.pathsep.join(filter(None, folders))
    install = ["R", "CMD", "INSTALL", f"--library={library}", ROOT / "clients/r"]
    done = subprocess.run(install, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return environment


@pytest.fixture
def run_r(r_environment, tmp_path):
    """Run one of R's programs in an empty folder, and give its output. Keywords are environment variables."""

    def run(*command, **variables):
        done = subprocess.run(
            command,
            env=r_environment | variables,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=180,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run
