# Gives a page of docs/ the form of a man page, still in Markdown: the title becomes the NAME section,
# links become references, and tables become lists, which fit a narrow terminal.

function reference(target) {
  sub(/#.*/, "", target)
  if (target ~ /^[a-z]+:/) return "<" target ">"
  if (target ~ /(^|\/)command\.md$/) return "**tfplug**(1)"
  if (target ~ /(^|\/)configuration\.md$/) return "**tfplug.conf**(5)"
  if (target ~ /^plugins\/[^\/]+\.md$/ || (FILENAME ~ /plugins\/[^\/]+$/ && target ~ /^[^\/]+\.md$/)) {
    gsub(/^plugins\/|\.md$/, "", target)
    return "**tfplug-" target "**(7)"
  }
  sub(/^(\.\.\/)+/, "", target)
  return target == "" ? "" : "`" target "` in the sources"
}

function without_links(text,    done, link, middle, label, place) {
  done = ""
  while (match(text, /\[[^][]+\]\([^()]+\)/)) {
    link = substr(text, RSTART + 1, RLENGTH - 2)
    done = done substr(text, 1, RSTART - 1)
    text = substr(text, RSTART + RLENGTH)
    middle = index(link, "](")
    place = reference(substr(link, middle + 2))
    label = substr(link, 1, middle - 1)
    if (index(place, "`" label "`") == 1) done = done place
    else done = done label (place == "" ? "" : " (" place ")")
  }
  return done text
}

function split_row(row, cells,    count, i) {
  gsub(/\\\|/, "\001", row)
  gsub(/^\| *| *\|$/, "", row)
  count = split(row, cells, / *\| */)
  for (i = 1; i <= count; i++) gsub(/\001/, "|", cells[i])
  return count
}

function print_row(row,    cells, count, i, text) {
  count = split_row(row, cells)
  text = ""
  for (i = 2; i <= count; i++) {
    if (cells[i] == "") continue
    text = text (text == "" ? "" : "  \n  ") (columns > 2 && headings[i] != "Meaning" ? "*" headings[i] ":* " : "") cells[i]
  }
  printf "%s\n%s\n", cells[1], text == "" ? "" : ": " text "\n"
}

/^```/ { in_code = !in_code }
in_code || /^```/ || /^    / { print; next }

NR == 1 {
  sub(/^# */, "")
  printf "# NAME\n\n%s - %s%s\n\n# DESCRIPTION\n", name, tolower(substr($0, 1, 1)), substr($0, 2)
  next
}

/^## [^`[]*$/ { print toupper(substr($0, 2)); next }
/^##/ { print substr($0, 2); next }

/^\|/ {
  if (columns == 0) columns = split_row($0, headings)
  else if ($0 !~ /^[-|: ]*$/) print_row(without_links($0))
  next
}

{
  columns = 0
  print without_links($0)
}

END {
  print "\n# SEE ALSO\n"
  if (name == "tfplug") print "**tfplug.conf**(5), and **tfplug-NAME**(7) for each plugin"
  else if (name == "tfplug.conf") print "**tfplug**(1), and **tfplug-NAME**(7) for each plugin"
  else print "**tfplug**(1), **tfplug.conf**(5)"
}
