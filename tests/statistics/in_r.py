"""Running R, which has the reference implementation of the mixed models."""

import shutil
import subprocess
from functools import cache

import pandas as pd

from analysis.exports.tables import write_csv
from analysis.statistics.r_script import r_script

_SAVE_TESTS = """
write.csv(do.call(rbind, lapply(names(results), function(title) {
  result <- results[[title]]
  if (is.null(result$DenDF)) result <- cbind(result[-1, ], NumDF = result$Df[-1], DenDF = df.residual(models[[title]]))
  data.frame(title, effect = rownames(result), f = result[["F value"]], df_effect = result$NumDF,
             df_error = result$DenDF, p = result[["Pr(>F)"]])
})), "from_r.csv", row.names = FALSE)
"""


@cache
def has_r():
    check = 'quit(status = any(c(system.file(package = "lmerTest"), system.file(package = "emmeans")) == ""))'
    return bool(shutil.which("Rscript")) and subprocess.run(["Rscript", "-e", check]).returncode == 0


def run_r(folder, script):
    (folder / "check.R").write_text(script, encoding="utf-8")
    done = subprocess.run(["Rscript", "check.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def found_in_r(folder, script):
    """What a script of Foveal's finds, by each model's title and effect."""
    run_r(folder, script + _SAVE_TESTS)
    return pd.read_csv(folder / "from_r.csv", dtype={"title": str}).set_index(["title", "effect"]).sort_index()


def script_for(folder, cases):
    """`cases` has a table and its test under each title."""
    for number, (table, _) in enumerate(cases.values()):
        write_csv(table, folder / f"{number}.csv")
    return r_script((title, f"{number}.csv", {}, test) for number, (title, (_, test)) in enumerate(cases.items()))
