# The columns of each answer's tables. JSON cannot say what an empty table or an all-null column would have held.
# A test compares these with the service's OpenAPI document.

TEXT_COLUMNS <- c(
  "cause", "code", "column", "cover", "domain", "expert", "fitted", "formula", "label", "message", "method", "name",
  "new_coefficient", "other", "parameter", "path", "prior", "quantity", "r_hint", "reason", "severity", "source",
  "specification", "subject", "target", "term", "unit", "vary"
)
COUNT_COLUMNS <- c("component", "draw", "n_outside", "n_subjects_outside", "n_values")
LOGICAL_COLUMNS <- c("bounded", "holds", "holds_below", "refit_needed")

# An empty vector of each column's type. The last stands for every other column.
EMPTY_COLUMNS <- c(
  sapply(TEXT_COLUMNS, function(name) character(), simplify = FALSE),
  sapply(COUNT_COLUMNS, function(name) integer(), simplify = FALSE),
  sapply(LOGICAL_COLUMNS, function(name) logical(), simplify = FALSE),
  list(double())
)

TABLES <- local({
  summary <- c(
    "cause", "source", "level", "lower", "median", "upper", "mean", "p_above_one",
    "log_lower", "log_median", "log_upper", "log_mean", "log_sd", "method", "error_estimate"
  )
  hazard_ratios <- c("label", summary)
  probabilities <- c("label", "cause", "threshold", "p_below", "p_above")
  coefficients <- c("name", "cause", "formula", "unit", "prior", "fitted", "r_hat", "ess_bulk", "ess_tail")
  always <- list(coefficients = coefficients, findings = c("code", "severity", "path", "message"))
  usual <- c(always, list(conversions = c("term", "source", "target", "factor", "offset")))

  # An operation's first table is the one that as.data.frame() gives.
  list(
    `hazard-ratios` = c(list(hazard_ratios = hazard_ratios, probabilities = probabilities), usual),
    rescale = c(list(
      changes = c("name", "factor", "offset", "new_coefficient"),
      hazard_ratios = hazard_ratios,
      if_unchanged = hazard_ratios
    ), usual),
    densities = c(list(densities = c(
      "label", "cause", "hazard_ratio", "log_hazard_ratio", "coefficient",
      "density_hazard_ratio", "density_log_hazard_ratio", "density_coefficient", "jacobian", "cdf"
    )), usual),
    curves = c(list(
      curve = c(
        "at", summary, "local_lower", "local_median", "local_upper", "first_order_log_median", "first_order_error"
      ),
      turning_points = c("at", "cause"),
      undefined = c("lower", "upper")
    ), usual),
    trajectories = c(list(
      hazard_ratios = c("time", summary),
      features = c("time", "term", "a", "b", "difference")
    ), usual),
    diagnostics = c(list(
      domain = c("name", "domain", "n_values", "n_outside", "n_subjects_outside", "first_time", "p_outside"),
      subjects_outside = c("name", "subject", "n_outside", "first_time"),
      hazard_ratios = hazard_ratios
    ), usual),
    elicit = c(list(
      fit = c(
        "path", "expert", "label", "cause", "hazard_ratio", "achieved_hazard_ratio", "p_below", "achieved_p_below"
      ),
      experts = c("expert", "weight", "label", "cause", "lower", "median", "upper", "p_above_one", "prior"),
      disagreements = c("expert", "other", "label", "cause", "hazard_ratio", "p_beyond")
    ), usual),
    synthesize = c(list(
      pooled = c("quantity", "level", "lower", "median", "upper"),
      studies = c(
        "name", "estimate", "se", "lower", "upper", "discount", "weight",
        "shrunk_lower", "shrunk_median", "shrunk_upper"
      ),
      heterogeneity = c("label", "source", "p_below", "sd", "lower", "upper", "fold_range")
    ), usual),
    compare = list(
      hazard_ratios = c("specification", hazard_ratios),
      probabilities = c("specification", probabilities),
      coefficients = c("specification", coefficients),
      findings = always$findings
    ),
    update = list(
      hazard_ratios = c("specification", hazard_ratios),
      probabilities = c("specification", probabilities),
      conflict = c("specification", "label", "cause", "log_estimate", "standard_error", "p_value", "error_estimate"),
      components = c("specification", "name", "component", "prior", "prior_weight", "posterior_weight"),
      reweighting = c("specification", "pareto_k", "effective_draws", "relative_efficiency", "refit_needed"),
      tipping_points = c("vary", "value", "error_estimate", "holds_below"),
      tipping_curve = c("vary", "value", "probability", "error_estimate", "holds"),
      coefficients = c("specification", coefficients),
      findings = always$findings
    ),
    design = c(list(
      design = c(
        "events", "subjects", "standard_error", "error_estimate", "assurance", "power", "critical_estimate",
        "critical_hazard_ratio", "type_one_error", "bayes_power", "bayes_assurance", "p_claim_given_success",
        "calibrated_success_probability"
      ),
      by_effect = c("events", "true_coefficient", "true_hazard_ratio", "power", "bayes_power", "bias"),
      schedules = c(
        "label", "visits_per_subject", "standard_error_one_event", "error_estimate", "relative_information",
        "events_needed", "subjects_needed", "bayes_events_needed", "bayes_subjects_needed"
      ),
      by_schedule = c(
        "label", "events", "standard_error", "assurance", "power", "type_one_error", "bayes_power", "bayes_assurance"
      )
    ), always),
    arms = c(list(
      marginal = c("time", "survival_control", "survival_treated", "hazard_ratio"),
      hazard_ratios = c("time", summary),
      design = c("events", "subjects", "power", "assurance", "assurance_error")
    ), usual),
    draws = c(list(
      coefficient_draws = c("draw", "name", "coefficient"),
      contrast_draws = c("draw", "label", "cause", "log_hazard_ratio")
    ), usual),
    export = c(list(
      exported = c("name", "parameter", "formula", "unit", "factor"),
      covers = c("name", "prior", "cover", "largest_ratio", "bounded", "lower", "upper")
    ), always),
    import = list(
      imported = c("column", "name", "cause", "formula", "unit"),
      passed_over = c("column", "reason"),
      findings = always$findings
    )
  )
})
