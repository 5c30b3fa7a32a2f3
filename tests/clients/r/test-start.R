is_up <- function(service) !inherits(error_of(jm_health(service)), "jmprior_error_unreachable")

test_that("a program that is missing, ends or hangs is reported, and leaves nothing behind", {
  expect_error(jm_start("no-such-jmprior"), "no-such-jmprior.*pip install", class = "jmprior_error_not_installed")
  expect_error(jm_start(c("sh", "-c", "echo no numpy; exit 3")), "3.*no numpy", class = "jmprior_error_start_failed")
  before <- ps::ps_children(ps::ps_handle())
  expect_error(jm_start(c("sh", "-c", "sleep 60"), wait = 0.1), "0.1 seconds", class = "jmprior_error_start_failed")
  expect_length(ps::ps_children(ps::ps_handle()), length(before))
  expect_error(jm_start(NA), "command", class = "jmprior_error_invalid_request")
  expect_error(jm_start(wait = 0), "wait", class = "jmprior_error_invalid_request")
  expect_false(jm_stop())
  expect_identical(Sys.getenv("JMPRIOR_URL"), "")
})

test_that("one service is started, used whatever is set for another, replaced if it dies, and stopped", {
  elsewhere <- "https://priors.example.org"
  withr::local_envvar(JMPRIOR_URL = elsewhere, JMPRIOR_API_KEYS = strrep("k", 20), JMPRIOR_LOG_LEVEL = "error")
  first <- jm_start()
  expect_match(first$url, "^http://127[.]0[.]0[.]1:[0-9]+$")
  result <- jm_hazard_ratios(glucose, by_ten)
  expect_close(interval(result), exp(c(-z, z) * 0.2))
  expect_identical(jm_start()$url, first$url)
  in_worker <- parallel::mccollect(parallel::mcparallel(list(jm_start()$url, jm_stop())))[[1]]
  expect_identical(in_worker, list(first$url, FALSE))
  expect_true(is_up(first))
  expect_error(jm_start(c("python", "-m", "jmprior")), "jm_stop")

  jmprior:::started$process$kill()
  second <- jm_start()
  expect_true(is_up(second))
  expect_identical(jmprior:::service_of(result)$url, second$url)
  process <- jmprior:::started$process
  expect_true(jm_stop())
  expect_false(process$is_alive())
  expect_identical(Sys.getenv("JMPRIOR_URL"), elsewhere)
})

test_that("the service ends with R, whether R quits or is killed", {
  has_ended <- function(handle) tryCatch(ps::ps_status(handle) == "zombie", no_such_process = function(error) TRUE)
  code <- "jmprior::jm_start(); cat(jmprior:::started$process$get_pid(), '\\n'); invisible(readLines('stdin', 1))"
  sessions <- replicate(2, processx::process$new("Rscript", c("-e", code), stdin = "|", stdout = "|"))
  services <- lapply(sessions, function(session) {
    session$poll_io(60000)
    ps::ps_handle(as.integer(session$read_output()))
  })
  expect_false(any(vapply(services, has_ended, NA)))
  sessions[[1]]$write_input("\n")
  # R alone: kill() would signal its whole group.
  tools::pskill(sessions[[2]]$get_pid(), tools::SIGKILL)
  deadline <- Sys.time() + 30
  while (!all(vapply(services, has_ended, NA)) && Sys.time() < deadline) Sys.sleep(0.05)
  expect_true(all(vapply(services, has_ended, NA)))
})
