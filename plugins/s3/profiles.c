#include "s3/profiles.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static char *trimmed(char *text) {
  text += strspn(text, " \t");
  for (size_t size = strlen(text); size > 0 && strchr(" \t\r", text[size - 1]) != NULL;) {
    text[--size] = '\0';
  }
  return text;
}

/* The config file says [profile NAME], and the credentials file [NAME]. */
static bool names_profile(char *heading, const char *profile) {
  heading[strcspn(heading, "]")] = '\0';
  char *name = trimmed(heading + 1);
  name = starts_with_lower(name, "profile ") ? trimmed(name + strlen("profile ")) : name;
  return strcmp(name, profile) == 0;
}

static void visit_line(char *line, profile_visitor visit, void *context) {
  char *value = strchr(line, '=');
  if (value == NULL) {
    return;
  }
  *value++ = '\0';
  for (char *letter = line; *letter != '\0'; letter++) {
    *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
  }
  visit(context, trimmed(line), trimmed(value));
}

static tfp_code load(const char *path, char **text, tfp_status *status) {
  FILE *file = fopen(path, "re");
  if (file == NULL) {
    return errno == ENOENT || errno == ENOTDIR
               ? TFP_OK
               : FAIL(status, TFP_PERMISSION_DENIED, "cannot read %s: %s", path, strerror(errno));
  }
  struct bytes all = {0};
  bool has_room = bytes_reserve(&all, MEBIBYTE);
  size_t size = has_room ? fread(all.data, 1, MEBIBYTE, file) : 0;
  bool is_whole = feof(file) != 0;
  fclose(file);
  *text = all.data;
  TRY(has_room ? TFP_OK : no_memory(status));
  all.data[size] = '\0';
  return is_whole && strlen(all.data) == size
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT, "%s is no text in UTF-8 of less than 1 MiB",
                    path);
}

tfp_code profile_read(const char *path, const char *profile, profile_visitor visit, void *context,
                      char **text, bool *found, tfp_status *status) {
  TRY(load(path, text, status));
  char *rest = *text;
  if (rest != NULL && strncmp(rest, "\xEF\xBB\xBF", 3) == 0) {
    rest += 3;
  }
  for (bool is_inside = false; rest != NULL;) {
    char *line = trimmed(strsep(&rest, "\n"));
    if (line[0] == '[') {
      is_inside = names_profile(line, profile);
      *found |= is_inside;
    } else if (is_inside && line[0] != '#' && line[0] != ';') {
      visit_line(line, visit, context);
    }
  }
  return TFP_OK;
}
