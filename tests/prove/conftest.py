import pytest
import yaml

from scratch import Scratch


class Producer(Scratch):
    """The contract `orders` on the model `orders`, with the source `raw` behind it."""

    def promise(self, *fields, name="orders", **keys):
        keys.setdefault("from", f"ref('{name}')")
        listed = [yaml.safe_load(f"{{{field}}}") for field in fields]
        contract = {"contract": name, "version": "1.0.0", "owner": {"team": "checkout"}, "fields": listed}
        self.write(f"contracts/{name}.yml", contract | keys)

    def model(self, name, sql):
        """`@orders` stands for a `ref`, and `raw.orders` for a `source`."""
        words = [
            f"{{{{ ref('{word[1:]}') }}}}"
            if word.startswith("@")
            else f"{{{{ source('raw', '{word[4:]}') }}}}"
            if word.startswith("raw.")
            else word
            for word in sql.split(" ")
        ]
        self.write(f"models/{name}.sql", " ".join(words))

    def sources(self, **tables):
        listed = [{"name": name, "columns": yaml.safe_load(f"[{columns}]")} for name, columns in tables.items()]
        self.write("models/sources.yml", {"sources": [{"name": "raw", "tables": listed}]})

    def proof(self, rule, field=None, *options):
        rows = self.contracts("prove", "orders", "--format", "json", *options).json["proofs"]
        [row] = [row for row in rows if (row["rule"], row["field"]) == (rule, field)]
        return row

    def verdict(self, rule, field=None, *options):
        return self.proof(rule, field, *options)["verdict"]


@pytest.fixture
def shop(tmp_path):
    project = Producer(tmp_path / "shop")
    project.sources(orders="{name: id, data_tests: [unique, not_null]}")
    project.model("orders", "select id from raw.orders")
    project.promise("name: id, type: int", grain=["id"])
    return project
