"""Run keyweight on each dump in Spark's executors, and leave Parquet and one merged report.

Every machine needs the binary, and must see the dumps and the output directory under the same paths.
"""

import argparse
import subprocess
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession


def run(*command: str | Path) -> None:
    """Fail with the program's own message, which Spark passes on to the driver."""
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"keyweight exited with {result.returncode}: {result.stderr}")


def analyse(keyweight: str, output: Path, task: tuple[Path, int]) -> Path:
    """Return the path of one dump's report. Files appear whole or not at all, so a task can be retried."""
    dump, number = task
    report, keys = output / "reports" / f"{number:05}.json", output / "keys" / f"{number:05}.parquet"
    # Spark gives a task one core. --top keeps every family, so that the merge has them all.
    run(keyweight, "report", dump, "--threads", "1", "--top", "2000", "-o", report)
    run(keyweight, "keys", dump, "--threads", "1", "--patterns", "-o", keys)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keyweight", default="keyweight", help="the binary")
    parser.add_argument("--output", type=Path, required=True, help="a new directory")
    parser.add_argument("dumps", type=Path, nargs="+")
    arguments = parser.parse_args()
    output: Path = arguments.output.resolve()
    dumps = sorted({dump.resolve() for dump in arguments.dumps})
    if output.exists():
        parser.error(f"{output} exists, and an earlier run's files would be counted with this one's")
    for directory in ("keys", "reports"):
        (output / directory).mkdir(parents=True)

    with SparkSession.builder.appName("keyweight").getOrCreate() as spark:
        tasks = spark.sparkContext.parallelize([(dump, number) for number, dump in enumerate(dumps)], len(dumps))
        reports = tasks.map(partial(analyse, arguments.keyweight, output)).collect()
        run(arguments.keyweight, "report", *reports, "-o", output / "report.json")
        spark.read.parquet((output / "keys").as_uri()).createOrReplaceTempView("keys")
        spark.sql("SELECT count(*) AS keys, sum(allocated_bytes) AS allocated_bytes FROM keys").show()


if __name__ == "__main__":
    main()
