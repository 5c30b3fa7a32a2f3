# From a belief or a prior to hazard ratios, a figure, fitter code and a report.
# Copy this folder and edit it. It finds the service through JMPRIOR_URL and JMPRIOR_API_KEY.
# Shiny loads the files in R/ by itself.
library(shiny)
library(jmprior)

TARGETS <- c(
  JMbayes2 = "jmbayes2", rstanarm = "rstanarm", INLAjoint = "inlajoint", jmpost = "jmpost",
  Stan = "stan", JAGS = "jags", NIMBLE = "nimble", PyMC = "pymc"
)

# A prior that is solved from a belief is rounded once, so the screen, the code and the report agree.
DIGITS <- 6

card <- function(title, ...) tags$section(class = "card", h2(title), ...)
pair <- function(...) div(class = "pair", ...)
choice <- function(id, choices) selectInput(id, LABELS[[id]], choices, selectize = FALSE)
# For numbers too: numericInput() gives NA for a half-typed number such as "1e", just as for an empty field.
field <- function(id, value = "") textInput(id, LABELS[[id]], value)

ui <- fluidPage(
  title = "What does this prior imply?",
  lang = "en",
  tags$head(
    tags$link(rel = "stylesheet", href = "app.css"), tags$link(rel = "icon", href = "data:,"),
    tags$script(src = "app.js")
  ),
  tags$header(
    h1("What does this prior imply?"),
    p("The hazard ratios behind a prior on a joint model's association coefficient.")
  ),
  tags$main(
    div(
      id = "form",
      card(
        "Marker",
        pair(field("marker", "bilirubin"), field("unit", "mg/dL")),
        choice("link", c(
          "its value, modeled on the log scale" = "modeled_log",
          "its value, modeled untransformed" = "identity",
          "the log of its untransformed fit" = "log_link",
          "its untransformed slope per year" = "slope"
        )),
        pair(field("least", 0.3), field("most", 30)),
        p(class = "note", "The range of that value or slope. An end that is left empty is open.")
      ),
      uiOutput("notice", tabindex = -1, `aria-live` = "polite"),
      card(
        "Comparison",
        pair(
          choice("move", c("a ratio" = "ratio", "a difference" = "by")),
          field("size", 2)
        ),
        field("from"),
        p(class = "note", "Leave it empty unless the hazard ratio depends on it.")
      ),
      card(
        "Prior",
        radioButtons("source", NULL, c("State a belief" = "belief", "Enter a prior" = "prior"), inline = TRUE),
        conditionalPanel(
          "input.source == 'belief'",
          p(class = "note", "The hazard ratio's central 95% interval"),
          pair(field("lower", 1.2), field("upper", 4))
        ),
        conditionalPanel(
          "input.source == 'prior'",
          p(class = "note", "The coefficient, as a log hazard ratio per unit. A normal's scale is its SD."),
          pair(field("center", 0), field("scale", 0.5))
        ),
        choice("family", c("Normal" = "normal", "Heavier: t with 4 df" = "student_t"))
      )
    ),
    div(
      card(
        "Hazard ratio",
        div(`aria-live` = "polite", uiOutput("summary"), uiOutput("findings")),
        uiOutput("figure", class = "shiny-report-size")
      ),
      card("Fitter code", choice("target", TARGETS), uiOutput("code")),
      card(
        "Report",
        textAreaInput("rationale", LABELS[["rationale"]], rows = 3, resize = "vertical"),
        choice("format", c(HTML = "html", Word = "docx")),
        actionButton("report", "Download the report", class = "btn-primary"),
        uiOutput("not_saved", `aria-live` = "polite")
      )
    )
  )
)

statistic <- function(label, value, id) div(span(class = "note", label), strong(id = id, value))
base64 <- function(bytes) gsub("\n", "", jsonlite::base64_enc(bytes))

server <- function(input, output, session) {
  form <- reactive(sapply(FIELDS, function(id) trimws(input[[id]]), simplify = FALSE))
  in_doubt <- guard_meanings(form, input, output, session)
  settled <- debounce(reactive(list(form = form(), in_doubt = in_doubt())), 250)

  # What a form states, once the meaning of its numbers is agreed.
  agreed <- function(form, in_doubt) {
    if (length(in_doubt)) halt(in_doubt[1], "Its meaning would change. Answer the notice in the form first.")
    stated(form)
  }

  # The same, with the prior solved from any belief, and its hazard ratio and findings.
  model <- reactive({
    f <- settled()$form
    s <- agreed(f, settled()$in_doubt)
    elicited <- if (!is.null(s$belief)) {
      ask(jm_elicit(s$terms, s$contrast, s$belief, digits = DIGITS, service = service()), f)
    }
    terms <- if (is.null(elicited)) s$terms else elicited$terms
    result <- ask(jm_diagnostics(terms, s$contrast, service = service()), f)
    findings <- rbind(result$findings, elicited$findings)
    list(form = f, terms = terms, contrast = s$contrast, result = result, findings = findings)
  })

  output$summary <- renderUI(or_notes({
    row <- model()$result$hazard_ratios
    coefficient <- model()$result$coefficients
    prior <- plain(coefficient$prior, model()$form$marker)
    tagList(
      p(class = "contrast", shortened(row$label)),
      div(
        class = "statistics",
        statistic("95% prior interval", interval_text(row$log_lower, row$log_upper), "interval"),
        statistic("Median", ratio_text(row$log_median, row$log_upper - row$log_lower), "median"),
        statistic("Chance above 1", percent_text(row$p_above_one, row$log_lower == row$log_upper), "above")
      ),
      p(id = "prior", "Prior on the coefficient, ", coefficient$unit, code(prior))
    )
  }))

  # Where there is no model, the summary says why, and the other outputs stay blank.
  output$findings <- renderUI(or_blank(notes(model()$findings, model()$form)))

  output$figure <- renderUI(or_notes({
    m <- req(or_blank(model()))
    inches <- min(max(session$clientData$output_figure_width / 96, 3.5), 7)
    figure <- ask(jm_figure(m$terms, m$contrast, format = "svg", width = inches, service = service()), m$form)
    address <- paste0("data:image/svg+xml;base64,", base64(figure$bytes))
    image <- img(src = address, alt = "The prior density of the hazard ratio")
    tagList(image, p(class = "note", m$result$interpretation))
  }))

  output$code <- renderUI(or_notes({
    m <- req(or_blank(model()))
    exported <- ask(jm_export(m$terms, input$target, service = service()), m$form)
    new <- exported$findings[!exported$findings$message %in% m$findings$message, ]
    # The code begins with a long comment, which is folded so that the code is in view.
    lines <- strsplit(exported$code, "\n")[[1]]
    opening <- cumsum(!grepl("^(#|//|$)", lines)) == 0
    box <- function(lines, ...) pre(tabindex = 0, paste(lines, collapse = "\n"), ..., .noWS = "inside")
    comment <- tags$details(tags$summary("What to define first, and what the coefficient is"), box(lines[opening]))
    tagList(notes(new, m$form), comment, box(lines[!opening], id = "script"))
  }))

  # Not downloadHandler(): it can run before the last edit has arrived, and a refusal would be a broken file.
  not_saved <- reactiveVal()
  output$not_saved <- renderUI(if (length(not_saved())) tagList(p(strong("No report was saved.")), not_saved()))
  observeEvent(list(form(), in_doubt(), input$target, input$rationale), not_saved(NULL), priority = 1)
  observeEvent(input$report, not_saved(or_notes({
    s <- agreed(form(), in_doubt())
    report <- ask(again = FALSE, f = form(), jm_report(
      s$terms, s$contrast,
      beliefs = s$belief, digits = if (!is.null(s$belief)) DIGITS, rationale = input$rationale,
      targets = input$target, format = input$format, service = service()
    ))
    bytes <- if (input$format == "html") charToRaw(report$html) else report$bytes
    session$sendCustomMessage("save", list(name = paste0("prior-report.", input$format), base64 = base64(bytes)))
    NULL
  })))
}

shinyApp(ui, server)
