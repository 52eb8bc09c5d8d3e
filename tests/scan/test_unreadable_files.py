"""A file that is not text is reported with its cause, and hides nothing else."""

import pytest

from scan.shop import ORDERS


@pytest.mark.parametrize(
    "path", ["macros/m.sql", "models/schema.yml", "seeds/codes.csv", "snapshots/s.sql", ".dbtignore"]
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_that_the_models_depend_on(shop, path, encoding):
    shop.write("macros/used.sql", "{% macro one() %}1{% endmacro %}")
    shop.write("seeds/codes.csv", "a,b\n")
    shop.write("models/m.sql", f"select o.secret, {{{{ one() }}}} from {ORDERS} o, {{{{ ref('codes') }}}}")
    shop.write(path, "# a,b\n# café\n".encode(encoding))
    for _ in ("cold", "warm"):
        findings = shop.findings("scan")
        unread = [(each["file"], each["line"], each["message"]) for each in findings if each["rule"] == "not-analysed"]
        cause = "not analysed: the file is not valid UTF-8 (byte 0xE9); save it as UTF-8"
        assert unread == ([(path, 2, cause)] if encoding == "cp1252" else [])
        assert [each["file"] for each in findings if each["rule"] != "not-analysed"] == ["models/m.sql"]
