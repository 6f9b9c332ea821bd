"""Runs the manual's Python examples from its own text."""

import os
import re
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers import COMMAND, DATA, ROOT, serve

# Ray and Spark get a network of their own, which has only loopback.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LOCAL_MODES = [
    "import ray; ray.init(num_cpus=2, include_dashboard=False, object_store_memory=200_000_000)",
    """
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.sql.files.minPartitionNum": "8", "spark.driver.host": "127.0.0.1"}
SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
""",
]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_print_what_their_comments_say(page, tmp_path):
    code = "".join(blocks(page))
    promised = re.findall(r"^ *print\(.*\)  # (.*)", code, re.MULTILINE)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/t5.toml").symlink_to(ROOT / "config/models/t5.toml")
    with serve(tmp_path) as server:
        command = [sys.executable, "-X", "utf8", "-c", code.replace("http://localhost:8080", server.url)]
        printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    assert promised and printed.splitlines() == promised


@pytest.mark.parametrize("recipe", [0, 1], ids=["ray", "spark"])
def test_a_recipe_for_a_cluster_gives_the_ids_of_the_command(recipe, tmp_path):
    env = os.environ | {"TOKEND_DOWNLOAD_DIR": str(tmp_path / "downloads")}
    lines = (DATA / "corpus.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    texts = [f"{line} {copy}" for copy in range(200) for line in lines]
    command = [COMMAND, "encode", "--model", "t5", "--format", "ids", "--whole-lines"]
    encoded = subprocess.check_output(command, input="\n".join(texts), encoding="utf-8", cwd=tmp_path, env=env)
    table = pa.table({"key": range(len(texts)), "text": texts})
    pq.write_to_dataset(table, tmp_path / "texts", max_rows_per_file=len(texts) // 8, row_group_size=500)

    # Without a cluster's config in its home, Ray asks each cloud's metadata service where it runs.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    env |= {
        "HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    env |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    code = f"{LOCAL_MODES[recipe]}\n{blocks('docs/ray-and-spark.md')[recipe]}"
    subprocess.run([*ISOLATED, sys.executable, "-c", code], cwd=tmp_path, env=env, check=True, timeout=600)

    written = pq.read_table(tmp_path / "ids").sort_by("key")
    assert written["text"].to_pylist() == texts
    assert written["ids"].to_pylist() == [[int(number) for number in line.split()] for line in encoded.splitlines()]
