# What each fitter's object holds: its `numbers`, and the `facts` for import that its column names cannot show.

# JMbayes2 -------------------------------------------------------------------------------------------------------------

jmbayes2_numbers <- function(fit) {
  chains <- lapply(seq_along(fit$mcmc$alphas), function(chain) {
    # Without covariates, a stratified fit still has draws of one gamma, which multiplies nothing.
    cbind(unclass(fit$mcmc$alphas[[chain]]), if (fit$model_data$any_gammas) unclass(fit$mcmc$gammas[[chain]]))
  })
  draws_of(structure(chains, class = "mcmc.list"))
}

jmbayes2_facts <- function(fit) {
  info <- fit$model_info
  data <- fit$model_data$dataS
  if (any(lengths(info$IE_time))) refuse("fit", "A form with IE_time starts at an intermediate event. No term does.")
  event <- info$terms$terms_Surv_noResp
  responses <- unname(info$var_names$respVars_form)
  in_forms <- setdiff(unlist(lapply(info$functional_forms, all.vars)), unlist(info$var_names$respVars))
  variables <- c(info$frames$mf_Surv[-1], data[intersect(in_forms, names(data))])
  facts <- c(formula_facts(event), list(
    source = "jmbayes2",
    strata = strata_covariates(event),
    time_variable = info$var_names$time_var,
    responses = data.frame(response = responses, link = field_of(info$families, "link")),
    factors = factor_rows(variables, c(fit$model_data["W_H"], fit$model_data$U_H)),
    spreads = c(
      unlist(lapply(seq_along(responses), jmbayes2_spreads, fit), recursive = FALSE),
      covariate_spreads(data, setdiff(c(all.vars(event), in_forms), info$var_names$time_var))
    )
  ))
  # Strata are causes where a subject is at risk in several.
  if (info$CR_MS) {
    strata <- attr(event, "variables")[[1 + attr(event, "specials")$strata]]
    if (length(strata) != 2 || !is.name(strata[[2]])) {
      refuse("fit", "The causes must be the levels of one variable, and these are ", deparse1(strata), ".")
    }
    facts$cause_variable <- as.character(strata[[2]])
    facts$causes <- levels(factor(data[[facts$cause_variable]]))
  }
  facts
}

# The posterior mean of each subject's value and slope, at the times over which the hazard was integrated.
jmbayes2_spreads <- function(marker, fit) {
  data <- fit$model_data
  betas <- fit$statistics$Mean[[paste0("betas", marker)]]
  subjects <- rep(as.integer(data$idT), each = fit$control$GK_k)
  effects <- fit$statistics$Mean$b[subjects, data$ind_RE[[marker]], drop = FALSE]
  lapply(intersect(c("value", "slope"), names(data$X_H[[marker]])), function(form) {
    # The value's design matrix is centered.
    center <- if (form == "value") sum(data$Xbar[[marker]] * betas) else 0
    values <- center + data$X_H[[marker]][[form]] %*% betas + rowSums(data$Z_H[[marker]][[form]] * effects)
    spread_row(sprintf("%s(%s)", form, fit$model_info$var_names$respVars_form[[marker]]), values)
  })
}

# rstanarm -------------------------------------------------------------------------------------------------------------

rstanarm_numbers <- function(fit) {
  rlang::check_installed("rstanarm", "to read its fit.")
  if (!isFALSE(fit$call$prior_PD %||% FALSE)) refuse("fit", "With prior_PD, the draws may be those of the prior.")
  draws <- as.array(fit$stanfit)
  draws_of(draws[, , grepl("^(Assoc|Event)[|]", dimnames(draws)[[3]]), drop = FALSE])
}

rstanarm_facts <- function(fit) {
  if (any(vapply(fit$grp_stuff, `[[`, NA, "has_grp"))) {
    refuse("fit", "With grp_assoc, the hazard reads a summary of several trajectories of a subject. No term does.")
  }
  event <- stats::delete.response(fit$survmod$mod$terms)
  if (length(unlist(formula_facts(event)))) {
    refuse("fit", "stan_jm() works out a spline or scale() afresh, and keeps no record. Refit with ready-made columns.")
  }
  markers <- seq_len(fit$n_markers)
  in_products <- lapply(markers, function(marker) {
    formulas <- unlist(fit$assoc[["which_formulas", marker]])
    variables <- unlist(lapply(formulas, function(formula) all.vars(stats::as.formula(formula))))
    as.data.frame(fit$dataLong[[marker]])[setdiff(variables, fit$time_var)]
  })
  variables <- c(fit$survmod$model_frame[-1], unlist(in_products, recursive = FALSE))
  list(
    source = "rstanarm",
    time_variable = fit$time_var,
    responses = data.frame(
      response = vapply(unname(fit$formula[markers]), function(formula) deparse1(formula[[2]]), ""),
      link = field_of(fit$family, "link"),
      lag = unlist(fit$assoc["which_lag", ], use.names = FALSE),
      scale_assoc = fit$scale_assoc %||% 1
    ),
    factors = factor_rows(variables, c(list(fit$survmod$mod$x), lapply(fit$assocmod, `[[`, "X_bind_data"))),
    spreads = c(
      unlist(lapply(markers, rstanarm_spreads, fit), recursive = FALSE),
      covariate_spreads(fit$dataEvent, all.vars(event), "Event|")
    )
  )
}

# As for JMbayes2, from the posterior medians, which are what the fit keeps.
rstanarm_spreads <- function(marker, fit) {
  medians <- fit$coefficients[[marker]]
  stem <- sprintf("Long%d|", marker)
  designs <- without_nulls(list(etavalue = fit$assocmod[[marker]]$mod_eta, etaslope = fit$assocmod[[marker]]$mod_eps))
  unname(Map(function(design, form) {
    values <- design$x %*% medians[paste0(stem, colnames(design$x))] + if (form == "etavalue") design$offset else 0
    for (group in names(design$z)) {
      z <- design$z[[group]]
      levels <- chartr(" ", "_", as.character(design$group_list[[group]]))
      values <- values + rowSums(z * medians[sprintf("b[%s%s %s:%s]", stem, colnames(z)[col(z)], group, levels)])
    }
    spread_row(paste0("Assoc|", stem, form), values)
  }, designs, names(designs)))
}

# survival -------------------------------------------------------------------------------------------------------------

coxph_numbers <- function(fit) {
  rlang::check_installed("survival", "to read its fit.")
  estimates_of(fit$coefficients, NULL, unname(fit$var))
}

coxph_facts <- function(fit) {
  terms <- stats::delete.response(fit$terms)
  coded <- names(Filter(function(contrasts) !identical(contrasts, "contr.treatment"), fit$contrasts))
  if (length(coded)) refuse_coding(coded[1])
  logical <- names(which(attr(terms, "dataClasses") == "logical"))
  levels <- c(fit$xlevels, sapply(logical, function(name) c("FALSE", "TRUE"), simplify = FALSE))
  c(formula_facts(terms), list(
    source = "coxph",
    strata = strata_covariates(terms),
    factors = level_rows(levels, names(fit$coefficients)),
    spreads = covariate_spreads(coxph_data(fit), all.vars(terms))
  ))
}

# A Cox fit keeps only its data's name, and what has that name may have changed or gone. So the data count only if they
# still give the fit's linear predictors. Without them the terms have no SDs or ranges.
coxph_data <- function(fit) {
  tryCatch(
    {
      data <- as.data.frame(eval(fit$call$data, environment(fit$terms)))[names(fit$residuals), , drop = FALSE]
      predictors <- stats::model.matrix(fit, data = data) %*% fit$coefficients - sum(fit$means * fit$coefficients)
      if (isTRUE(all.equal(c(predictors), unname(fit$linear.predictors)))) data
    },
    error = function(error) NULL
  )
}

# A multi-state fit numbers its transitions. Its coefficients get the names of a product with a factor of causes.
CAUSE <- "to.state."

coxphms_causes <- function(fit) {
  if (!all(startsWith(colnames(fit$cmap), "1:"))) {
    refuse("fit", "Only competing risks are read, where every transition leaves the first state.")
  }
  fit$states[as.integer(substring(colnames(fit$cmap), 3))]
}

coxphms_numbers <- function(fit) {
  used <- fit$cmap > 0
  places <- fit$cmap[used]
  names <- outer(rownames(fit$cmap), coxphms_causes(fit), paste, sep = paste0(":", CAUSE))[used]
  estimates_of(rlang::set_names(fit$coefficients[places], names), NULL, unname(fit$var[places, places, drop = FALSE]))
}

coxphms_facts <- function(fit) c(coxph_facts(fit), list(cause_variable = CAUSE, causes = coxphms_causes(fit)))

# By the first class alone: a penalized Cox fit, for one, inherits from coxph and has other coefficients.
FITTERS <- list(
  jm = list(numbers = jmbayes2_numbers, facts = jmbayes2_facts),
  stanjm = list(numbers = rstanarm_numbers, facts = rstanarm_facts),
  coxph = list(numbers = coxph_numbers, facts = coxph_facts),
  coxphms = list(numbers = coxphms_numbers, facts = coxphms_facts)
)
