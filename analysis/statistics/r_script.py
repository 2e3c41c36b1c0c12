"""The lines of R that fit the same model with lmerTest."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from analysis.statistics.design import ModelDesign
from analysis.statistics.estimates import MixedTest, Outcome, RandomTerm, ScaleName
from analysis.statistics.scales import SCALES

_PREAMBLE = r"""# Fits each of Foveal's models again, from the tables beside this file: Rscript models.R
suppressPackageStartupMessages(library(lmerTest))
here <- dirname(gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE))
read <- function(name) {
  path <- if (length(here)) file.path(here, name) else name
  rows <- read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8")
  names(rows)[1] <- sub("^\ufeff", "", names(rows)[1])
  rows
}
options(contrasts = c("contr.sum", "contr.poly"))
exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9))
number <- function(x) suppressWarnings(ifelse(is.na(as.numeric(x)), as.logical(x), as.numeric(x)))
# Text that a spreadsheet would run as a formula is saved with a leading apostrophe, and True as TRUE.
classes <- function(x, levels) {
  x[is.na(x)] <- ""
  factor(ifelse(x %in% levels, x, sub("^TRUE$", "True", sub("^FALSE$", "False", sub("^'", "", x)))), levels)
}
only <- function(rows, column, value) rows[!is.na(classes(rows[[column]], value)), ]
standardised <- function(x) as.numeric(scale(x))
fit <- function(formula, d, w = NULL) {
  environment(formula) <- environment()
  if (is.null(findbars(formula))) lm(formula, d, weights = w) else lmer(formula, d, weights = w, control = exact)
}
# Logistic regression by marginal quasi-likelihood: a weighted linear model of working logits, repeated.
fit_logistic <- function(formula, d, rounds) {
  outcome <- all.vars(formula)[1]
  y <- d[[outcome]]
  logits <- rep(qlogis(mean(y)), length(y))
  for (round in seq_len(rounds)) {
    chance <- plogis(logits)
    d[[outcome]] <- logits + (y - chance) / (chance * (1 - chance))
    model <- fit(formula, d, chance * (1 - chance))
    logits <- predict(model, re.form = NA)
  }
  model
}
test <- function(model) if (inherits(model, "lm")) drop1(model, . ~ ., test = "F") else anova(model)
test_mean <- function(model, chance) {
  row <- coef(summary(model))[1, ]
  df <- if (inherits(model, "lm")) df.residual(model) else row[["df"]]
  f <- ((row[[1]] - chance) / row[[2]])^2
  data.frame(NumDF = 1, DenDF = df, `F value` = f, `Pr(>F)` = pf(f, 1, df, lower.tail = FALSE), check.names = FALSE)
}"""

_RESERVED = {"if", "else", "repeat", "while", "function", "for", "next", "break", "in", "w"}
_RESERVED |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}


def r_script(models: Iterable[tuple[str, str, Mapping[str, object], MixedTest]]) -> str:
    """A script that prints each model's test, and leaves them all in the lists `models` and `results`.

    Each model comes with a title, the CSV file that holds its rows, and the value that those rows have in some columns.
    """
    lines = [_PREAMBLE, "models <- list()", "results <- list()"]
    source = None
    for title, file_name, only, test in models:
        lines += ["", f'cat("\\n", title <- {_text(title)}, "\\n")']
        if source != (file_name, only):
            source = (file_name, only)
            lines.append(f"rows <- read({_text(file_name)})")
            lines += [f"rows <- only(rows, {_text(column)}, {_text(str(value))})" for column, value in only.items()]
        lines += [*test.r_lines, "models[[title]] <- model", "print(results[[title]] <- result)"]
    return "\n".join(lines) + "\n"


def r_formula(design: ModelDesign, random: Sequence[RandomTerm], outcome: Outcome, scale: ScaleName) -> str:
    names = _names(design, outcome)
    left = f"{scale}({names[outcome.column]})" if scale in ("log", "sqrt") else names[outcome.column]
    parts = [" * ".join(names[name] for name in design.term) or "1", *(names[name] for name in design.covariates)]
    for term in random:
        classes = [names[name] for name in term.slope if design.term[name].levels]
        numbers = [names[name] for name in term.slope if not design.term[name].levels]
        if term.correlated:
            parts.append(f"(0 + contr.sum({len(design.term[term.slope[0]].levels)})[{classes[0]}, ] | {term.unit})")
        else:
            parts.append(f"({'0 + ' + ':'.join(numbers) if numbers else '1'} | {':'.join([term.unit, *classes])})")
    return f"{left} ~ {' + '.join(parts)}"


def r_lines(design: ModelDesign, formula: str, outcome: Outcome, scale: ScaleName, rounds: int) -> list[str]:
    """They read a data frame of text called `rows`, and leave `model` and `result`."""
    names = _names(design, outcome)
    variables = design.term | design.covariates
    columns = [f"{names[outcome.column]} = number(rows[[{_text(outcome.column)}]])"]
    for name, variable in variables.items():
        source = f"rows[[{_text(name)}]]"
        levels = ", ".join(map(_text, variable.levels))
        columns.append(f"{names[name]} = " + (f"classes({source}, c({levels}))" if levels else f"number({source})"))
    for unit in design.units:
        own = "rows$picture" if "picture" in design.units else "seq_len(nrow(rows))"
        source = f'ifelse(is.na(rows$theme), paste("only", {own}), rows$theme)' if unit == "theme" else f"rows${unit}"
        columns.append(f"{unit} = {source}")
    lines = ["d <- na.omit(data.frame(", ",\n".join(f"  {column}" for column in columns), "))"]
    if outcome.per:
        lines.append("d <- d[!duplicated(d$picture), ]")
    lines += [
        f"d${names[name]} <- standardised(d${names[name]})" for name, each in variables.items() if not each.levels
    ]
    lines.append(f"model <- fit_logistic({formula}, d, {rounds})" if rounds else f"model <- fit({formula}, d)")
    chance = "" if design.term else float(SCALES[scale].forward(outcome.chance))
    lines.append("result <- test(model)" if design.term else f"result <- test_mean(model, {chance!r})")
    return lines


def _names(design: ModelDesign, outcome: Outcome) -> dict[str, str]:
    """A distinct name for each column that is safe in a formula."""
    names = {unit: unit for unit in design.units}
    for column in (outcome.column, *design.term, *design.covariates):
        name = re.sub(r"[^A-Za-z0-9]+", "_", column).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        while name in _RESERVED or name in names.values():
            name += "_"
        names[column] = name
    return names


def _text(value: str) -> str:
    """An R string in plain ASCII, which reads the same in every locale."""
    plain = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isascii() else f"\\U{{{ord(letter):x}}}" for letter in plain)
