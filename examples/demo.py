"""A tour of Covenant on a temporary copy of the example shop. To extend it, add a function to SCENES."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

REPOSITORY = Path(__file__).resolve().parent.parent
SHOP = [
    "consumers",
    "contracts",
    "covenant.yml",
    "dbt_project.yml",
    "examples/carrier_rates.csv",
    "macros",
    "models",
    "profiles.yml",
    "seeds",
]
STAGED_ORDERS = "models/staging/stg_orders.sql"


class UnexpectedOutcome(Exception):
    pass


def copy_shop(shop: Path) -> None:
    """Leaves the generated files behind, so that they are seen to come from the contracts."""
    for name in SHOP:
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        if (REPOSITORY / name).is_dir():
            shutil.copytree(REPOSITORY / name, shop / name, ignore=shutil.ignore_patterns("published"))
        else:
            shutil.copy(REPOSITORY / name, shop / name)


def show(text: str) -> None:
    print(textwrap.indent(text.strip("\n"), "   "), flush=True)


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UnexpectedOutcome(otherwise)


def run(shop: Path, command: str, exit_code: int = 0) -> str:
    show(f"$ {command}")
    # The user's own dbt settings could send the demo to their warehouse.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    environment.update(DO_NOT_TRACK="1", DBT_USE_COLORS="false", DBT_PROFILES_DIR=str(shop), PYTHONUTF8="1")
    program, *arguments = shlex.split(command)
    path = shutil.which(program, path=sysconfig.get_path("scripts"))
    expect(path is not None, f"`{program}` is not installed for {sys.executable}. Run `make demo`.")
    done = subprocess.run([str(path), *arguments], cwd=shop, env=environment, capture_output=True, encoding="utf-8")
    output = done.stdout + done.stderr
    expect(done.returncode == exit_code, f"`{command}` exited with {done.returncode}, not {exit_code}:\n{output}")
    return output


def build(shop: Path, command: str, exit_code: int = 0) -> str:
    """Runs dbt, and shows only Covenant's summary from its log."""
    output = run(shop, command, exit_code)
    for message in re.split(r"^\d\d:\d\d:\d\d  ", output, flags=re.MULTILINE):
        if message.startswith("Covenant:"):
            show(message)
            return message
    raise UnexpectedOutcome(f"`{command}` printed no summary from Covenant:\n{output}")


def query(shop: Path, sql: str) -> list[tuple[Any, ...]]:
    with duckdb.connect(str(shop / "covenant_shop.duckdb")) as database:
        return database.execute(sql).fetchall()


def published_orders(shop: Path) -> list[tuple[Any, ...]]:
    return query(shop, "select * from main_published.orders order by order_id")


def generate(shop: Path) -> None:
    """The contracts in contracts/ become dbt models, tests and docs."""
    show(run(shop, "contracts generate").splitlines()[0])


def publish(shop: Path) -> None:
    """dbt builds the shop on DuckDB, and checks every promise."""
    build(shop, "dbt --warn-error build")
    orders = published_orders(shop)
    expect(bool(orders), "No orders were published.")
    show(f"Readers of main_published.orders see {len(orders)} orders.")


def stop_a_bad_batch(shop: Path) -> None:
    """Three orders arrive with a new status, for which finance has no branch."""
    good = published_orders(shop)
    query(
        shop,
        """
        insert into app_orders
        select * replace (id + 3 as id, 'ON_HOLD' as state) from app_orders order by id desc limit 3
        """,
    )
    summary = build(shop, "dbt build --select stg_orders+", exit_code=1)
    expect("'on_hold'" in summary, "The build failed, but did not name the new status.")
    expect(published_orders(shop) == good, "The bad batch reached the readers.")
    kept = query(shop, "select distinct order_id from main_covenant.orders_v1__rejects where status = 'on_hold'")
    expect(len(kept) == 3, f"{len(kept)} of the 3 offending orders were kept.")
    print()
    show(f"Readers still see the same {len(good)} orders, and the {len(kept)} offending ones are kept for checkout.")


def propose(shop: Path, edits: list[tuple[str, str, str]], rule: str) -> None:
    """Makes some edits as a pull request would, shows the error of one rule, and takes the edits back."""
    if not (shop / ".git").exists():
        git(shop, "init", "--quiet", "--initial-branch=main")
        git(shop, "add", "--", *SHOP, "tests/example_shop")
        git(shop, "commit", "--quiet", "--message=The shop")
    for name, old, new in edits:
        text = (shop / name).read_text(encoding="utf-8")
        expect(old in text, f"{name} no longer holds `{old}`.")
        (shop / name).write_text(text.replace(old, new, 1), encoding="utf-8")
        show(f"{name}: {old}  ->  {' '.join(new.split()) or 'nothing'}")
    run(shop, "contracts generate")
    findings = run(shop, "contracts check --against main --no-cache", exit_code=1).split("\n\n")
    errors = [finding for finding in findings if f"error[{rule}]" in finding]
    expect(len(errors) == 1, f"`contracts check` found {len(errors)} errors of {rule}, not one.")
    show(errors[0])
    git(shop, "checkout", "--quiet", "--", ".")


def git(shop: Path, *arguments: str) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_SYSTEM=os.devnull)
    author = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
    subprocess.run(["git", *author, *arguments], cwd=shop, env=environment, check=True)


def add_a_status(shop: Path) -> None:
    """Before merge: checkout adds the status to the contract, and finance's ELSE would swallow it."""
    contract = "contracts/orders.yml"
    edits = [(contract, "version: 1.1.0", "version: 1.2.0"), (contract, "enum: [pending,", "enum: [on_hold, pending,")]
    propose(shop, edits, "unbranched-enum")


def look_up_shipping(shop: Path) -> None:
    """Before merge: checkout joins the shipping rates of each customer's country, and a country has several."""
    joins = "left join {{ ref('customers', v=2) }} using (customer_id)\n"
    joins += "left join {{ ref('shipping_rates') }} using (country_code)"
    propose(shop, [(STAGED_ORDERS, "from priced", f"from priced\n{joins}")], "promise-at-risk")


def drop_a_filter(shop: Path) -> None:
    """Before merge: checkout drops the filter on test orders. The contract is untouched, and every test would pass."""
    propose(shop, [(STAGED_ORDERS, "where not is_test", "")], "rows-changed")


def turn_gross_into_net(shop: Path) -> None:
    """Before merge: checkout takes the tax out of the total, under the same name and type."""
    propose(shop, [(STAGED_ORDERS, "net_cents * (1 + tax_rate)", "net_cents")], "derivation-changed")


SCENES: list[Callable[[Path], None]] = [
    *(generate, publish, stop_a_bad_batch),
    *(add_a_status, look_up_shipping, drop_a_filter, turn_gross_into_net),
]


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="covenant-demo-") as folder:
        shop = Path(folder)
        copy_shop(shop)
        for number, scene in enumerate(SCENES, start=1):
            print(f"{number}. {scene.__doc__}", flush=True)
            try:
                scene(shop)
            except UnexpectedOutcome as outcome:
                print(f"The demo stopped. {outcome}", file=sys.stderr)
                return 1
            print()
    print("Next: read contracts/orders.yml, or follow docs/first-contract.md on your own project.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
