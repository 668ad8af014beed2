"""Known predictions, written in a layout, with disguises and savings drawn at random."""

import csv
import gzip
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy.special import logit, softmax

from linfuse._checks import Floats, Indices

LAYOUTS = (
    "a column a class",
    "a list in each cell",
    "a lone score",
    "a submission",
    "a decision and its score",
    "wide, a column a model",
    "wide, a set a model",
    "no header",
    "arrays",
    "a row a class",
)
TWO_CLASSES = ["0", "1"], ["no", "yes"], ["False", "True"], ["legit", "fraud"]
MORE_CLASSES = ["0", "1", "2"], ["cat", "dog", "eel"], ["low risk", "mid risk", "top", "none"]
MEMBERS = "boost", "forest", "net"


@dataclass
class Truth:
    """What the files hold. With two classes, the second is the positive one."""

    classes: list[str]
    p: Floats
    y: Indices


@dataclass
class Files:
    """Some files, with the options that files.md asks for, and the disguises that they wear."""

    truth: Truth
    paths: list[Path] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    disguises: set[str] = field(default_factory=set)
    # A blank cell or a row for each class: no command may then read them.
    unreadable: bool = False


class Draw:
    """One user's habits. They hold for the labelled files and for the new ones."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.layout = self.pick(LAYOUTS)
        self.is_lone = self.layout in (*LAYOUTS[2:6], "a row a class")
        self.is_wide = self.layout.startswith("wide")
        self.is_bare = self.layout in ("no header", "arrays")
        self.classes = self.pick(TWO_CLASSES if self.is_lone else TWO_CLASSES + MORE_CLASSES)
        if self.is_bare or self.layout == "a list in each cell":
            self.classes = self.pick([TWO_CLASSES[0], MORE_CLASSES[0]])
        self.members = MEMBERS[: self.pick([2, 3])]
        self.pattern = self.pick(["{}", "p_{}", "P({})", "{}_prob", "prob_{}"])
        self.score = self.pick(["score", "prob", "positive", "negative", "not positive"])
        self.keys = self.pick(["id", "id", "row_id", "none", "other names", "two columns"])
        self.scale = self.pick(["probabilities"] * 4 + ["logits", "per cent"])
        if self.layout in ("a list in each cell", "a decision and its score", "a row a class"):
            self.scale = "probabilities"
        self.has_sheet = self.is_bare or self.layout == "a submission" or self.chance(0.25)

    def pick(self, choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def write(self, folder: Path, labelled: bool) -> Files:
        """Write a new batch of rows, with or without their labels."""
        files = Files(self._truth())
        scale = self.scale
        if not labelled and scale != "probabilities" and self.chance(0.4):
            scale = "probabilities"
            files.disguises.add("another scale than was saved")
        if labelled:
            files.options += self._options()
        tables = self._scores(files, scale)
        labels = np.array(self.classes)[files.truth.y]
        if self.is_bare:
            self._write_bare(files, tables, labels if labelled else None, folder)
            return files
        for name, table in tables.items():
            if labelled and not self.has_sheet:
                tables[name] = self._with_labels(files, table, labels, name)
        if labelled and self.has_sheet:
            tables["answers"] = pd.DataFrame({"target": labels})
        for at, (name, table) in enumerate(tables.items()):
            table = self._with_keys(files, table, at)
            if name != "answers":
                table = self._with_extras(files, table)
            files.paths.append(self._save(files, table, folder / name, header=True))
        if "answers" in tables:
            files.options += ["--labels", str(files.paths.pop())]
        return files

    def _truth(self) -> Truth:
        """Every class labels some row, and every member errs on some."""
        n_rows, n_classes = self.rng.integers(12, 80), len(self.classes)
        y = self.rng.permutation(np.arange(n_rows) % n_classes)
        seen = np.eye(n_classes)[y]
        seen[:3] *= -4
        noise = self.rng.normal(size=(len(self.members), n_rows, n_classes))
        return Truth(self.classes, softmax(1.5 * seen + noise, axis=2), y)

    def _options(self) -> list[str]:
        options = {"logits": ["--logits"], "per cent": ["--normalize"]}.get(self.scale, [])
        if self.is_wide:
            options.append("--wide")
        is_named = self.layout == "a lone score" and self.score not in ("score", "prob")
        if self.is_lone and self.classes[1] == "fraud" and not is_named:
            options += ["--positive", "fraud"]
        return options

    def _scores(self, files: Files, scale: str) -> dict[str, pd.DataFrame]:
        if self.layout == "no header" and scale == "probabilities" and self.chance(0.3):
            files.truth.p[:, 0] = np.eye(len(self.classes))[1]
            files.disguises.add("a first row of whole numbers")
        tables = {
            name: self._member(files, name, p, scale)
            for name, p in zip(self.members, files.truth.p)
        }
        if self.layout != "a list in each cell" and self.chance(0.08):
            table = tables[self.pick(self.members)]
            table.iloc[self.rng.integers(len(table) - 1), -1] = np.nan
            files.disguises.add("a blank cell")
            files.unreadable = True
        if not self.is_wide:
            return tables
        wide = pd.concat(tables.values(), axis="columns")
        if self.chance(0.3):
            wide["is_member"] = self.rng.permutation(np.arange(len(wide)) % 2)
            files.disguises.add("a flag")
        return {"all": wide}

    def _member(self, files: Files, name: str, p: Floats, scale: str) -> pd.DataFrame:
        def on_scale(q: Floats) -> Floats:
            logits = np.log(q) if q.ndim == 2 and q.all() else logit(q)
            return {"logits": logits, "per cent": 100 * q}.get(scale, q).round(8)

        negative, positive = self.classes[:2]
        match self.layout:
            case "a list in each cell":
                return pd.DataFrame({"probability": list(map(str, p.round(8).tolist()))})
            case "a lone score":
                column, own = {
                    "positive": (self.pattern.format(positive), 1),
                    "negative": (self.pattern.format(negative), 0),
                    "not positive": (f"prob_not_{positive}", 0),
                }.get(self.score, (self.score, 1))
                if column.isdecimal():
                    column = f"p_{column}"  # A bare 0 is pandas' name for any column.
                if own == 0:
                    files.disguises.add("a score of the negative class")
                return pd.DataFrame({column: on_scale(p[:, own])})
            case "a submission":
                return pd.DataFrame({"target": on_scale(p[:, 1])})
            case "a decision and its score":
                decided = np.array(self.classes)[p.argmax(axis=1)]
                score = p.max(axis=1).round(8)
                return pd.DataFrame({"prediction_label": decided, "prediction_score": score})
            case "wide, a column a model":
                return pd.DataFrame({name: on_scale(p[:, 1])})
            case "wide, a set a model":
                return pd.DataFrame(on_scale(p), columns=[f"{name}_{c}" for c in self.classes])
            case "a row a class":
                files.unreadable = True
                rows = np.repeat(np.arange(len(p)), 2)
                long = {"category": self.classes * len(p), "probability": p.ravel().round(8)}
                return pd.DataFrame(long, rows)
        table = pd.DataFrame(on_scale(p), columns=map(self.pattern.format, self.classes))
        if self.is_bare:
            return table
        return table.iloc[:, self.rng.permutation(len(self.classes))]

    def _with_labels(
        self, files: Files, table: pd.DataFrame, labels: Any, name: str
    ) -> pd.DataFrame:
        labels = labels[table.index]
        if self.classes[0] == "0" and self.chance(0.2):
            labels = labels.astype(float)
        if self.layout in ("a column a class", "a lone score") and self.pattern == "p_{}":
            files.disguises.add("decisions under the label's name")
            decided = files.truth.p[self.members.index(name)].argmax(axis=1)
            return table.assign(actual=labels, label=np.array(self.classes)[decided])
        return table.assign(**{self.pick(["target", "label", "y_true"]): labels})

    def _with_keys(self, files: Files, table: pd.DataFrame, at: int) -> pd.DataFrame:
        """Put keys before a table. With them, all tables but the first are shuffled."""
        rows = table.index.to_numpy()
        ids = [f"{7 * row + 3:04d}" for row in rows]
        keys = {
            "none": {},
            "other names": {("PassengerNo", "sample", "Name", "key")[at]: ids},
            "two columns": {"store": rows // 4 + 100, "week": rows % 4 + 20},
        }.get(self.keys, {self.keys: ids})
        if self.keys in ("other names", "two columns"):
            files.disguises.add(f"keys: {self.keys}")
        table = pd.concat([pd.DataFrame(keys, table.index), table], axis="columns")
        if keys and at:
            table = table.iloc[self.rng.permutation(len(table))]
        return table

    def _with_extras(self, files: Files, table: pd.DataFrame) -> pd.DataFrame:
        if self.chance(0.2):
            table = table.assign(fold=table.index % 3)
        if self.chance(0.1):
            table = table.assign(model="run 7")
        return table

    def _write_bare(
        self, files: Files, tables: dict[str, pd.DataFrame], labels: Any, folder: Path
    ) -> None:
        if self.layout == "no header":
            for name, table in tables.items():
                if self.scale == "probabilities" and self.keys == "id" and table.shape[1] == 2:
                    table = table.iloc[:, 1:]
                files.paths.append(self._save(files, table, folder / name, header=False))
        elif self.keys == "id":
            files.paths.append(folder / "stack.npy")
            np.save(files.paths[0], list(tables.values()))
        else:
            for name, table in tables.items():
                files.paths.append(folder / f"{name}.npy")
                np.save(files.paths[-1], table)
        if labels is not None:
            sheet = self._save(files, pd.DataFrame(labels), folder / "answers", header=False)
            files.options += ["--labels", str(sheet)]

    def _save(self, files: Files, table: pd.DataFrame, stem: Path, header: bool) -> Path:
        """Save a table in one of the ways that spreadsheets and libraries do."""
        packing = self.pick(["csv"] * 6 + ["csv.gz", "zip", "parquet"])
        path = stem.with_name(f"{stem.name}.{packing}")
        if packing == "parquet" and header:
            table.to_parquet(path, index=False)
            return path
        if header and sorted(table.columns) == ["0", "1"]:
            files.disguises.add("a header that could be data")
        separator = self.pick([",", ",", ",", ";", "\t"])
        text = table.to_csv(
            sep=separator,
            decimal="," if separator == ";" else ".",
            header=header,
            index=header and self.keys == "none" and self.chance(0.3),
            float_format="%.10g" if not header else None,
            quoting=self.pick([csv.QUOTE_MINIMAL] * 4 + [csv.QUOTE_ALL]),
        )
        padding = separator * (table.shape[1] - 1)
        if header and table.shape[1] > 1 and self.chance(0.1):
            text = f"Predictions of March{padding}\n{text}"
        if self.chance(0.2):
            text += f"{padding}\n" * 2
        data = text.replace("\n", self.pick(["\n", "\r\n"])).encode(
            self.pick(["utf-8", "utf-8-sig"])
        )
        if packing == "zip":
            with ZipFile(path, "w") as archive:
                archive.writestr(f"{stem.name}.csv", data)
                archive.writestr(f"__MACOSX/._{stem.name}.csv", b"\0\5\26\7")
        elif packing == "csv.gz":
            path.write_bytes(gzip.compress(data))
        else:
            path = path.with_suffix(".csv")
            path.write_bytes(data)
        return path
