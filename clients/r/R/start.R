# A service that runs for as long as this R session does.

# Its `process`, `command`, `url` and `owner`, the JMPRIOR_URL that it `replaced`, and the addresses of `stopped` ones.
started <- new.env(parent = emptyenv())

jm_start <- function(command = getOption("jmprior.command", "jmprior"), wait = 60) {
  if (!is.character(command) || !length(command) || anyNA(command) || !nzchar(command[1])) {
    refuse("command", "This must be the program's name or path, and then any arguments that go before serve.")
  }
  if (!is_number(wait) || wait <= 0) refuse("wait", "This must be a positive, finite number of seconds.")
  if (is.null(started$process) || (is_owner() && !started$process$is_alive())) {
    jm_stop()
    started$owner <- Sys.getpid()
    list2env(c(launched(command, wait), command = list(command), replaced = Sys.getenv("JMPRIOR_URL", NA)), started)
  } else if (!missing(command) && !identical(command, started$command)) {
    refuse("command", "A service is running from ", quoted(started$command[1]), ". Call jm_stop() first.")
  }
  # A variable, not an option, so that parallel workers and other R processes started from here find it too.
  Sys.setenv(JMPRIOR_URL = started$url)
  invisible(jm_service())
}

jm_stop <- function() {
  if (is.null(started$process) || !is_owner()) {
    return(invisible(FALSE))
  }
  end_process(started$process)
  if (identical(Sys.getenv("JMPRIOR_URL"), started$url)) {
    if (is.na(started$replaced)) Sys.unsetenv("JMPRIOR_URL") else Sys.setenv(JMPRIOR_URL = started$replaced)
  }
  started$stopped <- c(started$stopped, started$url)
  started$process <- NULL
  invisible(TRUE)
}

# A worker of mclapply() has a copy of `started`. It uses the service, and must not end it for the others.
is_owner <- function() identical(started$owner, Sys.getpid())

# With the processes that it has started for heavy requests.
end_process <- function(process) {
  process$kill_tree()
  process$wait(5000)
}

.onUnload <- function(libpath) jm_stop()

# The `process` and its `url`, once it answers.
launched <- function(command, wait) {
  if (!nzchar(program <- Sys.which(path.expand(command[1])))) {
    fail("not_installed", paste0(
      "The program ", quoted(command[1]), " was not found. Install the service with `pip install .` in jmprior's ",
      "source folder. If it is in a virtual environment, say where, as in jm_start(\"~/jmprior/.venv/bin/jmprior\")."
    ))
  }
  log <- tempfile("jmprior-", fileext = ".log")
  # With port 0 the system picks a free one, which nothing else can take in between. The service logs which.
  # The supervisor is a small program that ends the service even if R is killed.
  process <- tryCatch(
    processx::process$new(
      program, c(command[-1], "serve", "--host", "127.0.0.1", "--port", "0", "--workers", "1"),
      env = service_variables(), stdout = log, stderr = "2>&1", supervise = TRUE, windows_hide_window = TRUE
    ),
    error = function(error) fail("start_failed", paste(quoted(program), "could not be run.", conditionMessage(error)))
  )
  url <- NULL
  # Also if the user interrupts the wait.
  on.exit(if (is.null(url)) end_process(process))
  url <- address_when_up(process, log, wait)
  list(process = process, url = url)
}

# The user's limits apply. Settings for a deployment would lock this session out, or hide the line with the port.
service_variables <- function() {
  variables <- c(unclass(Sys.getenv()))
  if (!is.na(folders <- variables["LD_LIBRARY_PATH"])) variables["LD_LIBRARY_PATH"] <- without_r_libraries(folders)
  unwanted <- paste0("JMPRIOR_", c("API_KEYS", "API_KEYS_FILE", "ROOT_PATH", "LOG_LEVEL"))
  variables[!toupper(names(variables)) %in% unwanted]
}

# R puts the system's libraries first on this path, and a Python from pyenv or conda would then load the system's
# libpython in place of its own. The user's own folders stay, since a cluster's Python may need them.
without_r_libraries <- function(folders) {
  script <- 'unset LD_LIBRARY_PATH; . "$0"; printf %s "$LD_LIBRARY_PATH"'
  added <- processx::run("sh", c("-c", script, file.path(R.home("etc"), "ldpaths")), error_on_status = FALSE)$stdout
  paste(setdiff(strsplit(folders, ":")[[1]], c("", strsplit(added, ":")[[1]])), collapse = ":")
}

address_when_up <- function(process, log, wait) {
  deadline <- Sys.time() + wait
  repeat {
    # Asked first, so that the log of a process that has ended is read whole.
    alive <- process$is_alive()
    lines <- readLines(log, warn = FALSE)
    urls <- regmatches(lines, regexpr("(?<=running on )http://127[.]0[.]0[.]1:[0-9]+(?= )", lines, perl = TRUE))
    if (alive && length(urls)) {
      jm_health(jm_service(urls[1]))
      return(urls[1])
    }
    if (!alive || Sys.time() > deadline) break
    process$wait(20)
  }
  fault <- if (alive) {
    sprintf("The service did not start within %g seconds. Give a longer wait.", wait)
  } else {
    sprintf("The service ended with status %d before it could answer.", process$get_exit_status())
  }
  fail("start_failed", paste(c(fault, if (length(lines)) "It last wrote:", utils::tail(lines, 10)), collapse = "\n"))
}
