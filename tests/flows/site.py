"""A project and its home, as a test drives them."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from warehouse.home import Home


@dataclass
class Site:
    config: Path
    home: Home

    @property
    def options(self):
        return ["--config", self.config, "--home", self.home.folder]

    @property
    def data(self):
        return self.config.parent / "data"

    def keep_only(self, *fisheries, networks=False):
        sections = re.split(r"^(?=\[)", self.config.read_text(), flags=re.M)
        others = re.compile(rf"\[fishery\.(?!({'|'.join(fisheries)})\])")
        text = "".join(section for section in sections if not others.match(section))
        self.config.write_text(text if networks else re.sub(r"^models = .*\n", "", text, flags=re.M))

    def in_another_home(self, name):
        return Site(self.config, Home(self.home.folder.with_name(name)))

    def edit(self, old, new):
        text = self.config.read_text()
        assert old in text
        self.config.write_text(text.replace(old, new))

    def run(self, issue="2024-07", **parameters):
        from flows.monthly import monthly_flow

        monthly_flow(str(self.config), str(self.home.folder), issue, **parameters)

    def ingest(self):
        from flows.ingest import ingest_flow

        ingest_flow(str(self.config), str(self.home.folder))

    def backtest(self, first, last, **parameters):
        from flows.backtest import backtest_flow

        backtest_flow(str(self.config), str(self.home.folder), first, last, **parameters)

    def rows(self, query, *parameters):
        with duckdb.connect(self.home.published, read_only=True) as db:
            return db.execute(query, parameters).fetchall()

    def value(self, query, *parameters):
        ((value,),) = self.rows(query, *parameters)
        return value
