"""Copies into the wheel what an installed user needs of the repository's top-level folders."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SHIPPED = ("detectors", "hub_cards", "metrics")


class BuildWithShippedFolders(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return  # A checkout reads them where they are.
        target = Path(self.build_lib) / "syntactic_anomalies" / "_shipped"
        shutil.rmtree(target, ignore_errors=True)
        for name in SHIPPED:
            ignored = shutil.ignore_patterns("__pycache__", "*.lock")
            shutil.copytree(Path(__file__).parent / name, target / name, ignore=ignored)


setup(cmdclass={"build_py": BuildWithShippedFolders})
