// This screen's words for the names and phrases in the service's messages.

/** @type {Record<string, string>} */
export const LABELS = {
  // Reading the names.
  "in units": "in its field",
  "give it a row in units": "match the columns to the Prior screen instead",
  "in responses": "as a submodel",
  "The names do not show stan_jm's lag_assoc or scale_assoc. Where responses gives no lag or scale_assoc, the fit is taken to have none":
    "The names do not show a lag or a scaling of the association. Unless “Lag” or “Scaled by” is filled in, the fit is taken to have none",
  "in factors": "under “Factors”",
  "in causes": "in “Causes”",
  "in bases": "under “Knots of splines”",
  "in scalings": "under “Scalings”",
  "in covariates": "in “Covariates, in order”",
  "cause_variable, factors, time_variable or units": "“Cause variable”, “Factors” or “Time variable”",
  time_variable: "“Time variable”",
  cause_variable: "“Cause variable”",
  deriv_form: "“Assoct.s is the”",
  scale_assoc: "“Scaled by”",
  stands_for: "“Computed beforehand as”",
  "Give the fit's method, which must be one of proportional hazards, such as weibull-PH-aGH":
    "Choose the fit’s “Method”",
  "Read the table with check.names = FALSE":
    "Save it again from R with check.names = FALSE, or match the columns to the Prior screen",
  "Send the names": "Use the names",
  "A coefficient whose column is null is 0": "It is held at 0",
  "the request has": "the fit has",
  // The fit.
  "Give covariance in place of se, or give draws": "Paste the fit’s “Covariance”, or choose its draws",
  "Give covariance in place of sd, or give draws": "Paste the fit’s “Covariance”, or choose its draws",
  "Give covariance in place of se": "Paste the fit’s “Covariance”",
  "Trim them, or leave the chain column out": "Trim them to one length",
  "Only if the model truly has no such effect, give it a column with a coefficient of 0": "The fit says no more",
  "Intervals may be off by more than error_estimate": "The intervals may be off",
  "error_estimate covers the draws' noise, not that assumption": "The true likelihood may not be",
  ", or give its term a reference_sd": ", as “SD of the feature”",
  term_sds: "“SD of the feature”",
  // Priors.
  "but the request does not say which it was fitted under. State that on its term, or leave":
    "but the one that it was fitted under is not stated. Add that prior above, or leave",
  ": changes names only the terms that change": "",
  "The request has no prior": "There is no stated prior",
  "Give vague, the prior to mix in, or vary the discount": "Give the weight to “a prior given here”, or discount it",
  "Another specification": "Another prior",
  "The posterior's figures are null": "Its posterior is not shown",
  "Conflict is null": "Conflict is not shown",
  pareto_k: "Pareto k",
  robust_weight: "robust weight",
  // Figures.
  "Give at, or a range with both ends, here or on the term": "Fill in “Lowest” and “Highest”",
  "Give its level in holding": "The workbench cannot draw that curve, but the API can",
  "use hazard-ratios for that": "use a contrast for that",
};
