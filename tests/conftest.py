import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import ENVIRONMENT, LOCAL, QUICK_JVM, ROOT, Engine, fresh_copy, need, run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not {"corpus", "yarn", "course", "hadoop2", "s3", "two_nodes"}.isdisjoint(
            item.fixturenames
        ):
            item.add_marker(pytest.mark.slow)
    items[:] = without_repeats_on_hadoop(items)


def without_repeats_on_hadoop(items):
    """A test with the mark once_on_hadoop runs all its cases locally, and its first on the jar."""
    seen = set()
    for item in items:
        if item.get_closest_marker("once_on_hadoop") and item.callspec.params["engine"] == "hadoop":
            if item.function in seen:
                continue
            seen.add(item.function)
        yield item


def pytest_make_parametrize_id(val):
    """Packed bytes hold the time, and both processes must give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep logs and caches out of the developer's own folders."""
    for variable in ("TMPDIR", "XDG_CACHE_HOME"):
        monkeypatch.setitem(ENVIRONMENT, variable, str(tmp_path_factory.mktemp("private")))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")

    def unpack(name):
        archive = ROOT.parent / "shared" / "data" / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(f"the corpus {archive} is absent")
        if not (folder / name).exists():
            run("tar", "xf", archive, "-C", folder)
        return folder / name

    return unpack


def local_runner(version):
    need(shutil.which("java") and shutil.which("mvn"), "a real Hadoop needs Java and Maven")
    install = ["bash", ROOT / "tests/hadoop/install.sh", version]
    if version < "3.3" and not os.environ.get("JAVA8_HOME"):
        need(shutil.which("micromamba"), "an old Hadoop needs JAVA8_HOME, or micromamba")
    with open(install[1]) as lock:  # The tests run in two processes.
        fcntl.flock(lock, fcntl.LOCK_EX)
        home = subprocess.check_output(install, text=True).strip()
    return Engine("--hadoop", {"HADOOP_HOME": home, "PATH": f"{home}/bin:{ENVIRONMENT['PATH']}"})


@pytest.fixture(scope="session")
def hadoop():
    return local_runner("3.4.2")


@pytest.fixture(scope="session")
def hadoop2():
    return local_runner("2.10.2")


@pytest.fixture(params=["local", pytest.param("hadoop", marks=pytest.mark.slow)])
def engine(request):
    return LOCAL if request.param == "local" else request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def namespaces():
    """The command prefix that allows new namespaces."""
    prefix = ["unshare"] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
    works = (
        shutil.which("unshare")
        and not run(*prefix, "--net", "--mount", "true", check=False).returncode
    )
    need(works, "this needs Linux namespaces")
    return prefix


@contextmanager
def cluster_of(version, **variables):
    """HDFS and YARN in a network namespace, which each command enters. See with-hadoop.sh."""
    runner = local_runner(version)
    need(shutil.which("ip"), "the cluster needs iproute2")
    variables.update(QUICK_JVM, HEARTBEAT_MS="100")
    hold = 'echo "$$ $HADOOP_CONF_DIR ${HADOOP_USER_NAME:-root} ${HADOOP_CLASSPATH:-}"; read -r _'
    with subprocess.Popen(
        ["bash", ROOT / "tests/hadoop/with-hadoop.sh", "--yarn", "bash", "-c", hold],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PATH": ENVIRONMENT["PATH"], "HADOOP_VERSION": version, **variables},
    ) as cluster:
        pid, configuration, user, *classpath = cluster.stdout.readline().split()
        as_user = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        env = {**runner.env, "HADOOP_CONF_DIR": configuration, "HADOOP_USER_NAME": user}
        env.update(HADOOP_CLASSPATH="".join(classpath), AWS_EC2_METADATA_DISABLED="true")
        yield Engine("--hadoop", env, ["nsenter", "--target", pid, *as_user, "--net"])


@pytest.fixture(scope="module")
def yarn(namespaces):
    with cluster_of("3.4.2") as cluster:
        yield cluster


@pytest.fixture(scope="module")
def s3(namespaces):
    need(shutil.which("moto_server", path=ENVIRONMENT["PATH"]), "S3 needs moto")
    with cluster_of("3.4.2", WITH_S3="yes") as cluster:
        yield cluster


@pytest.fixture(scope="module")
def two_nodes(namespaces, tmp_path_factory):
    """Its workers see neither the checkout nor the tests' folders, TMPDIR among them."""
    hidden = f"{ROOT}:{tmp_path_factory.getbasetemp()}"
    with cluster_of("3.4.2", HIDE_FROM_WORKERS=hidden) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def course(request, namespaces):
    """A cluster as Apache's single-node guide sets it up, on Java 8. A test names the release."""
    with cluster_of(request.param) as cluster:
        yield cluster


@pytest.fixture
def shared_folder():
    """A folder that a second, unprivileged user can use, with a copy of the project in it."""
    need(os.geteuid() == 0 and shutil.which("setpriv"), "a second user needs root and setpriv")
    need(os.path.exists("/usr/bin/python3"), "a second user needs the system's Python")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o1777)
        fresh_copy(Path(folder))
        yield Path(folder)


@pytest.fixture(scope="session", params=["C", "en_US.UTF-8", "zh_CN.UTF-8"])
def locale(request, tmp_path_factory):
    """The variables that select a locale. One that is not installed is compiled."""
    name = request.param
    installed = run("locale", "-a").stdout.lower().replace("-", "").split()
    if name.lower().replace("-", "") in installed:
        return {"LC_ALL": name}
    folder = tmp_path_factory.mktemp("locales")
    define = ["localedef", "-i", name.split(".")[0], "-f", "UTF-8", folder / name]
    need(
        shutil.which("localedef") and not run(*define, check=False).returncode, f"no locale {name}"
    )
    return {"LC_ALL": name, "LOCPATH": str(folder)}


@pytest.fixture(
    params=[sys.executable, *filter(None, os.environ.get("OTHER_PYTHONS", "").split(":"))]
)
def python(request):
    return request.param
