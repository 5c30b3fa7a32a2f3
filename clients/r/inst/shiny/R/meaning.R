# A typed number keeps the meaning that it had when it was typed, until the user says otherwise.

SETTINGS <- c("unit", "link", "move", "family")

meanings <- function(f) {
  level <- paste0(f$unit, if (f$link == "slope") " per year")
  per <- if (f$link %in% c("identity", "slope")) paste("per", level) else sprintf("per unit of log(%s)", level)
  c(
    least = paste("in", level), most = paste("in", level), from = paste("in", level),
    size = paste(if (f$move == "ratio") "a ratio of levels in" else "a difference in", level),
    center = per, scale = paste(if (f$family == "normal") "an SD" else "a t scale", per)
  )
}

# The settings whose change, from the form `was` to the form `f`, gives a field another meaning.
causes <- function(id, was, f) {
  if (was$unit == "" || f$unit == "") {
    return(character()) # The form is unfinished, and says so.
  }
  Filter(function(setting) meanings(modifyList(was, f[setting]))[[id]] != meanings(was)[[id]], SETTINGS)
}

# A field's text in the form's unit, and the findings of converting it. Old level = factor * new level + offset.
converted <- function(id, was, f) {
  term <- function(unit, prior = NULL) jm_term(f$marker, unit, prior)
  if (f$marker == "") halt("marker", "Fill this in.")
  rescaled <- ask(jm_rescale(term(was$unit, jm_normal(0, 1)), term(f$unit), service = service()), f, again = FALSE)
  change <- rescaled$changes
  x <- read_number(f, id)
  unitless <- if (id == "size") f$move == "ratio" else id %in% c("center", "scale") && grepl("log", f$link)
  if (unitless && change$offset != 0) {
    halt(id, "These units have different zeros, so a ratio or a log in one has no equal in the other.")
  }
  x <- switch(id,
    center = ,
    scale = x * change$factor,
    size = x / change$factor,
    (x - if (f$link == "slope") 0 else change$offset) / change$factor
  )
  same <- unitless || (change$factor == 1 && change$offset == 0)
  list(text = if (same) f[[id]] else sprintf("%.6g", x), findings = rescaled$findings)
}

# Asks about each shown number whose meaning a setting would change. Returns a reactive of their ids.
guard_meanings <- function(form, input, output, session) {
  ids <- c("least", "most", "size", "from", "center", "scale")
  typed_in <- reactiveValues() # For each number, the form in which it was typed or last agreed to.
  in_doubt <- reactiveVal(character())
  answer <- reactiveVal() # The last answer, while it can be undone.
  refusal <- reactiveVal()
  notice <- reactiveVal() # Set only when it differs, so that its buttons keep the focus.
  write <- function(values) for (id in names(values)) session$sendInputMessage(id, list(value = values[[id]]))

  observeEvent(form(), priority = 2, {
    f <- form()
    for (id in ids) {
      was <- typed_in[[id]]
      free <- f[[id]] == "" || (id == "center" && f[[id]] == "0")
      retyped <- !identical(was[[id]], f[[id]])
      if (free || retyped || (f$unit != "" && !length(causes(id, was, f)))) typed_in[[id]] <- f
    }
    refusal(NULL)
    if (!identical(answer()$after, f)) answer(NULL)
  })
  observe(priority = 1, {
    f <- form()
    in_doubt(Filter(function(id) length(causes(id, typed_in[[id]], f)) > 0, intersect(numbers_shown(f), ids)))
  })
  earlier_settings <- function() {
    was <- typed_in[[in_doubt()[1]]]
    was[unique(unlist(lapply(in_doubt(), function(id) causes(id, typed_in[[id]], form()))))]
  }

  settle <- function(texts, said, findings = NULL) {
    f <- form()
    answer(list(
      said = said, findings = notes(findings, f), after = modifyList(f, texts),
      before = c(f[names(texts)], earlier_settings()), typed_in = reactiveValuesToList(typed_in)[names(texts)]
    ))
    # A new text counts as typed when it comes back from the browser. Until then, its field stays in doubt.
    for (id in names(texts)) if (texts[[id]] == f[[id]]) typed_in[[id]] <- f
    write(texts)
  }
  observeEvent(input$keep, settle(form()[req(in_doubt())], "The numbers were kept, with their new meaning."))
  observeEvent(input$convert, refusal(or_notes({
    f <- form()
    new <- sapply(req(in_doubt()), function(id) converted(id, typed_in[[id]], f), simplify = FALSE)
    texts <- lapply(new, `[[`, "text")
    steps <- ifelse(unlist(texts) == unlist(f[names(texts)]), "stays", paste(f[names(texts)], "is now"))
    changes <- sprintf("\u201c%s\u201d %s %s", LABELS[names(texts)], steps, texts)
    said <- sprintf("Converted to %s: %s.", f$unit, toString(changes))
    settle(texts, said, do.call(rbind, lapply(new, `[[`, "findings")))
    NULL
  })))
  observeEvent(input$back, if (length(in_doubt())) write(earlier_settings()))
  observeEvent(input$undo, {
    for (id in names(req(answer())$typed_in)) typed_in[[id]] <- answer()$typed_in[[id]]
    write(answer()$before)
  })

  observe({
    f <- form()
    notice(if (length(in_doubt())) {
      changes <- lapply(in_doubt(), function(id) {
        was <- meanings(typed_in[[id]])[[id]]
        tags$li(sprintf("\u201c%s\u201d %s was %s, and would be %s.", LABELS[[id]], f[[id]], was, meanings(f)[[id]]))
      })
      unit_only <- identical(names(earlier_settings()), "unit")
      as.character(div(
        strong("This changes what the numbers mean."), tags$ul(changes), refusal(),
        if (unit_only) actionButton("convert", "Convert", class = "btn-primary"),
        actionButton("keep", "Keep the numbers"), actionButton("back", "Go back")
      ))
    } else if (!is.null(answer())) {
      as.character(div(p(answer()$said), answer()$findings, actionButton("undo", "Undo")))
    })
  })
  output$notice <- renderUI(if (!is.null(notice())) HTML(notice())) # as.character() has escaped the user's text.
  in_doubt
}
