# From a belief or a prior to hazard ratios, a figure, fitter code and a report.
# Copy this folder and edit it. It finds the service through JMPRIOR_URL and JMPRIOR_API_KEY.
library(shiny)
library(jmprior)

service <- jm_service(timeout = 20, retries = 1)
TARGETS <- c(
  JMbayes2 = "jmbayes2", rstanarm = "rstanarm", INLAjoint = "inlajoint", jmpost = "jmpost",
  Stan = "stan", JAGS = "jags", NIMBLE = "nimble", PyMC = "pymc"
)

card <- function(title, ...) tags$section(class = "card", h2(title), ...)
pair <- function(...) div(class = "pair", ...)
choice <- function(id, label, choices) selectInput(id, label, choices, selectize = FALSE)
# Not numericInput(): it gives NA for a half-typed number such as "1e", just as for an empty field.
number <- function(id, label, value) textInput(id, label, value)

ui <- fluidPage(
  title = "What does this prior imply?",
  lang = "en",
  tags$head(tags$link(rel = "stylesheet", href = "app.css"), tags$link(rel = "icon", href = "data:,")),
  tags$header(
    h1("What does this prior imply?"),
    p("The hazard ratios behind a prior on a joint model's association coefficient.")
  ),
  tags$main(
    div(
      card(
        "Marker",
        pair(textInput("marker", "Name", "bilirubin"), textInput("unit", "Unit", "mg/dL")),
        choice("link", "The hazard depends on", c(
          "its value, modeled on the log scale" = "modeled_log",
          "its value, modeled untransformed" = "identity",
          "the log of its untransformed fit" = "log_link",
          "its untransformed slope per year" = "slope"
        )),
        conditionalPanel(
          "input.link != 'slope'",
          pair(number("least", "Plausibly from", 0.3), number("most", "To", 30)),
          p(class = "note", "An end that is left empty is open.")
        )
      ),
      card(
        "Comparison",
        pair(
          choice("move", "Subjects differ by", c("a ratio" = "ratio", "a difference" = "by")),
          number("size", "Of", 2)
        ),
        number("from", "Starting from (where it matters)", "")
      ),
      card(
        "Prior",
        radioButtons("source", NULL, c("State a belief" = "belief", "Enter a prior" = "prior"), inline = TRUE),
        conditionalPanel(
          "input.source == 'belief'",
          p(class = "note", "The hazard ratio's central 95% interval"),
          pair(number("lower", "Lower", 1.2), number("upper", "Upper", 4))
        ),
        conditionalPanel(
          "input.source == 'prior'",
          p(class = "note", "The coefficient, as a log hazard ratio per unit, has"),
          pair(number("center", "Center", 0), number("scale", "Scale (a normal's SD)", 0.5))
        ),
        choice("family", "Tails", c("Normal" = "normal", "Heavier: t with 4 df" = "student_t"))
      )
    ),
    div(
      card(
        "Hazard ratio",
        div(`aria-live` = "polite", uiOutput("summary"), uiOutput("findings")),
        uiOutput("figure", class = "shiny-report-size")
      ),
      card("Fitter code", choice("target", "For", TARGETS), uiOutput("code")),
      card("Report", textAreaInput("rationale", "Why this prior?", rows = 3, resize = "vertical"), uiOutput("download"))
    )
  )
)

# The service's refusals become a quiet message in place of the output. Its findings are shown from the result.
calmly <- function(call) {
  tryCatch(
    suppressWarnings(call, classes = "jmprior_warning"),
    jmprior_error = function(error) {
      field <- sub(".*[].]", "", error$errors$path) # The last part of a path such as terms[0].prior.sd.
      validate(paste0(error$errors$message, ifelse(nzchar(field), sprintf(" (Field: %s.)", field), "")))
    }
  )
}

# NULL for an empty field. Anything else must be a number.
read_number <- function(text) {
  if (!nzchar(text <- trimws(text))) {
    return(NULL)
  }
  is_number <- grepl("^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$", text)
  validate(need(is_number, sprintf('"%s" is not a number. Write it like 0.25 or 1e-4.', text)))
  as.numeric(text)
}

# Where another output already shows the message, this one stays blank.
quietly <- function(value) tryCatch(value, validation = function(message) req(FALSE))

finding_notes <- function(findings) {
  unname(Map(function(severity, message) {
    p(class = paste("finding", severity), strong(tools::toTitleCase(severity)), message)
  }, findings$severity, findings$message))
}

statistic <- function(label, value, id) div(span(class = "note", label), strong(id = id, value))
rounded <- function(x) if (is.na(x)) "out of range" else sub("[.]$", "", sprintf("%#.3g", x))

server <- function(input, output, session) {
  fields <- c(
    "marker", "unit", "link", "least", "most", "move", "size", "from",
    "source", "lower", "upper", "center", "scale", "family"
  )
  form <- debounce(reactive(sapply(fields, function(id) input[[id]], simplify = FALSE)), 250)

  # A log is naturally compared by a ratio, and anything else by a difference.
  observeEvent(input$link, ignoreInit = TRUE, {
    updateSelectInput(session, "move", selected = if (input$link %in% c("identity", "slope")) "by" else "ratio")
  })

  # What the form states: the term, the contrast, and any belief.
  stated <- reactive({
    f <- form()
    needed <- c("marker", "unit", "size", if (f$source == "belief") c("lower", "upper") else c("center", "scale"))
    validate(need(all(vapply(f[needed], isTruthy, NA)), "Fill in the marker, the comparison and the prior."))
    numbers <- c(setdiff(needed, c("marker", "unit")), "from", if (f$link != "slope") c("least", "most"))
    n <- lapply(f[numbers], read_number)
    prior <- if (f$family == "normal") jm_normal else function(...) jm_student_t(4, ...)
    term <- jm_term(
      f$marker, f$unit,
      prior = if (f$source == "belief") prior() else prior(n$center, n$scale),
      modeled_as = if (f$link == "modeled_log") "log",
      transform = if (f$link == "log_link") "log",
      feature = if (f$link == "slope") "slope",
      time_unit = if (f$link == "slope") "year",
      range = c(lower = n$least, upper = n$most)
    )
    contrast <- list(from = n$from)
    contrast[[f$move]] <- n$size
    belief <- if (f$source == "belief") list(lower = n$lower, upper = n$upper, level = 0.95)
    list(terms = term, contrast = contrast, belief = belief)
  })

  # The same, with the prior solved from the belief, and the findings of solving it.
  model <- reactive({
    s <- stated()
    if (!is.null(s$belief)) {
      elicited <- calmly(jm_elicit(s$terms, s$contrast, s$belief, service = service))
      s[c("terms", "findings")] <- elicited[c("terms", "findings")]
    }
    s
  })

  result <- reactive(calmly(jm_diagnostics(model()$terms, model()$contrast, service = service)))

  output$summary <- renderUI({
    row <- result()$hazard_ratios
    coefficient <- result()$coefficients
    tagList(
      p(class = "contrast", row$label),
      div(
        class = "statistics",
        statistic("95% prior interval", paste(rounded(row$lower), "to", rounded(row$upper)), "interval"),
        statistic("Median", rounded(row$median), "median"),
        statistic("Chance above 1", sprintf("%.1f%%", 100 * row$p_above_one), "above")
      ),
      p(id = "prior", "Prior on the coefficient, ", coefficient$unit, code(coefficient$prior))
    )
  })

  output$findings <- renderUI({
    findings <- rbind(quietly(result())$findings, model()$findings)
    finding_notes(findings[!duplicated(findings$message), ])
  })

  output$figure <- renderUI({
    interpretation <- quietly(result())$interpretation
    inches <- min(max(session$clientData$output_figure_width / 96, 3.5), 7)
    figure <- calmly(jm_figure(model()$terms, model()$contrast, format = "svg", width = inches, service = service))
    address <- paste0("data:image/svg+xml;base64,", gsub("\n", "", jsonlite::base64_enc(figure$bytes)))
    tagList(img(src = address, alt = "The prior density of the hazard ratio"), p(class = "note", interpretation))
  })

  output$code <- renderUI({
    quietly(result())
    exported <- calmly(jm_export(model()$terms, input$target, service = service))
    tagList(finding_notes(exported$findings), pre(tabindex = 0, exported$code))
  })

  output$download <- renderUI({
    quietly(result())
    downloadButton("report", "Download the report", class = "btn-primary", icon = NULL)
  })

  output$report <- downloadHandler("prior-report.html", function(file) {
    withCallingHandlers(
      jm_report(
        stated()$terms, stated()$contrast,
        beliefs = stated()$belief, rationale = input$rationale, targets = input$target,
        file = file, service = service
      ),
      jmprior_error = function(error) showNotification(paste(error$errors$message, collapse = " "), type = "warning")
    )
  })
}

shinyApp(ui, server)
