test_that("no operation takes a proxy's answer for the service's, and none saves it", {
  folder <- tempfile()
  dir.create(folder)
  for (stranger in strsplit(Sys.getenv("STRANGERS"), " ")[[1]]) {
    service <- jm_service(paste0(Sys.getenv("JMPRIOR_URL"), "/", stranger))
    errors <- list(
      error_of(jm_report(glucose, by_ten, file = file.path(folder, "prior.html"), service = service)),
      error_of(jm_figure(glucose, by_ten, file = file.path(folder, "prior.svg"), service = service)),
      error_of(jm_figure(glucose, by_ten, file = file.path(folder, "prior.png"), service = service)),
      error_of(jm_hazard_ratios(glucose, by_ten, service = service)),
      error_of(jm_catalog(service)),
      error_of(jm_health(service))
    )
    for (error in errors) expect_s3_class(error, "jmprior_error_unexpected_answer")
  }
  expect_identical(list.files(folder), character())
})
