/* tfplug fs ls, cat, cp, rm and stat. */
#include "fs.h"

#include "display.h"
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static bool is_pattern(const char *word, TF_Status *status) {
  if (strpbrk(word, "*?[") == NULL) {
    return false;
  }
  TF_FileStat(word, &(TF_FileStatistics){0}, status);
  return TF_GetCode(status) == TF_NOT_FOUND;
}

static bool act_on_matches(const char *pattern, const struct arguments *arguments, file_action act,
                           TF_Status *status) {
  TF_StringStream *matches = tfp_file_glob(pattern, status);
  /* Where nothing can be listed, the marks belong to a URL. */
  bool ok = TF_GetCode(status) == TF_OK || TF_GetCode(status) == TF_UNIMPLEMENTED;
  int count = 0;
  for (const char *path; ok && TF_StringStreamNext(matches, &path); count++) {
    ok = act(path, arguments, status);
  }
  TF_StringStreamDone(matches);
  return ok &&
         (count > 0 || FAILURE(status, TF_NOT_FOUND, "nothing is named or matches %s", pattern));
}

bool for_each_match(const struct arguments *arguments, int count, file_action act,
                    TF_Status *status) {
  bool ok = true;
  for (int i = 0; ok && i < count; i++) {
    const char *word = arguments->operands.items[i];
    ok = is_pattern(word, status) ? act_on_matches(word, arguments, act, status)
                                  : act(word, arguments, status);
  }
  return ok;
}

static bool look_up(const char *path, TF_FileStatistics *statistics, TF_Status *status) {
  TF_FileStat(path, statistics, status);
  return TF_GetCode(status) == TF_OK;
}

/* A name from an archive or a server must not steer the terminal. */
static void print_name(const char *name, const char *ending) {
  bool is_shown = isatty(STDOUT_FILENO);
  for (; *name != '\0'; name++) {
    putchar(is_shown && is_control(*name) ? '?' : *name);
  }
  puts(ending);
}

static bool print_entry(void *context, const char *path, const char *relative, bool is_folder,
                        TF_Status *status) {
  (void)context;
  (void)path;
  (void)is_folder;
  (void)status;
  if (relative[0] != '\0') {
    print_name(relative, "");
  }
  return true;
}

static bool list(const char *path, const struct arguments *arguments, TF_Status *status) {
  TF_FileStatistics statistics;
  if (!look_up(path, &statistics, status)) {
    return false;
  }
  if (!statistics.is_directory) {
    print_name(path, "");
    return true;
  }
  if (arguments->operands.count > 1 || strcmp(path, arguments->operands.items[0]) != 0) {
    print_name(path, ":");
  }
  if (arguments->recursive) {
    return walk_tree(path, print_entry, NULL, status);
  }
  TF_StringStream *names = tfp_file_list(path, status);
  for (const char *name; TF_StringStreamNext(names, &name);) {
    print_name(name, "");
  }
  TF_StringStreamDone(names);
  return TF_GetCode(status) == TF_OK;
}

static bool print_piece(void *context, const char *data, size_t count, int64_t size,
                        TF_Status *status) {
  (void)context;
  (void)size;
  return fwrite(data, 1, count, stdout) == count ||
         FAILURE(status, TF_FAILED_PRECONDITION, "cannot write to standard output");
}

static bool print_file(const char *path, const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  return read_in_pieces(path, print_piece, NULL, status);
}

static bool describe(const char *path, const struct arguments *arguments, TF_Status *status) {
  (void)arguments;
  TF_FileStatistics statistics;
  if (!look_up(path, &statistics, status)) {
    return false;
  }
  char size[24] = "-";
  char date[32] = "-";
  struct tm parts;
  if (!statistics.is_directory && statistics.length >= 0) {
    snprintf(size, sizeof size, "%" PRId64, statistics.length);
  }
  if (statistics.mtime_nsec != 0 &&
      gmtime_r(&(time_t){statistics.mtime_nsec / 1000000000}, &parts) != NULL) {
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
  }
  printf("%-9s %12s  %-20s  ", statistics.is_directory ? "directory" : "file", size, date);
  print_name(path, "");
  return true;
}

static bool refuse_directory(const char *path, TF_Status *status) {
  return FAILURE(status, TF_FAILED_PRECONDITION, "%s is a directory; add --recursive", path);
}

static bool remove_path(const char *path, const struct arguments *arguments, TF_Status *status) {
  if (arguments->recursive) {
    TF_DeleteRecursively(path, &(int64_t){0}, &(int64_t){0}, status);
    return TF_GetCode(status) == TF_OK;
  }
  TF_DeleteFile(path, status);
  return TF_GetCode(status) == TF_OK || (is_directory(path) && refuse_directory(path, status));
}

static bool copy_file(const char *from, const char *to, TF_Status *status) {
  struct progress_bar bar = {0};
  tfp_file_copy(from, to, progress_show, &bar, status);
  progress_clear(&bar);
  return TF_GetCode(status) == TF_OK;
}

static bool copy_entry(void *target, const char *path, const char *relative, bool is_folder,
                       TF_Status *status) {
  char *to = join_path(target, relative, status);
  if (to != NULL && is_folder) {
    TF_CreateDir(to, status);
  }
  bool ok = to != NULL &&
            (is_folder ? TF_GetCode(status) == TF_OK || TF_GetCode(status) == TF_ALREADY_EXISTS
                       : copy_file(path, to, status));
  free(to);
  return ok;
}

static bool lies_inside(const char *inner, const char *outer) {
  size_t size = strlen(outer) - has_ending(outer, "/");
  return strncmp(inner, outer, size) == 0 && inner[size] == '/';
}

static bool copy_tree(const char *from, char *to, const struct arguments *arguments,
                      TF_Status *status) {
  if (!arguments->recursive) {
    return refuse_directory(from, status);
  }
  char *source = resolve_path(from, status);
  char *target = resolve_path(to, status);
  bool ok =
      source != NULL && target != NULL &&
      (!lies_inside(target, source) ||
       FAILURE(status, TF_INVALID_ARGUMENT, "%s lies inside %s; copy it elsewhere", to, from));
  free(target);
  free(source);
  return ok && walk_tree(from, copy_entry, to, status);
}

static bool copy_path(const char *from, const struct arguments *arguments, TF_Status *status) {
  const char *target = arguments->operands.items[arguments->operands.count - 1];
  bool goes_inside = has_ending(target, "/") || is_directory(target);
  if (!goes_inside &&
      (arguments->operands.count > 2 || strcmp(from, arguments->operands.items[0]) != 0)) {
    return FAILURE(status, TF_INVALID_ARGUMENT,
                   "several files need a directory to go to; end %s with a slash", target);
  }
  char *name = base_name(from, status);
  char *to = name == NULL ? NULL : join_path(target, goes_inside ? name : "", status);
  bool ok = to != NULL && (is_directory(from) ? copy_tree(from, to, arguments, status)
                                              : copy_file(from, to, status));
  free(to);
  free(name);
  return ok;
}

static bool fs_ls(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count, list, status);
}

const struct command fs_ls_command = {
    .name = "fs",
    .action = "ls",
    .operands = "FILE...",
    .options = OPTION_RECURSIVE,
    .summary = "List directories, by path or URI",
    .run = fs_ls,
};

static bool fs_cat(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count, print_file, status);
}

const struct command fs_cat_command = {
    .name = "fs",
    .action = "cat",
    .operands = "FILE...",
    .summary = "Print files",
    .run = fs_cat,
};

static bool fs_cp(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count - 1, copy_path, status);
}

const struct command fs_cp_command = {
    .name = "fs",
    .action = "cp",
    .operands = "FILE... TARGET",
    .options = OPTION_RECURSIVE,
    .summary = "Copy files, between filesystems too",
    .run = fs_cp,
};

static bool fs_rm(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count, remove_path, status);
}

const struct command fs_rm_command = {
    .name = "fs",
    .action = "rm",
    .operands = "FILE...",
    .options = OPTION_RECURSIVE,
    .summary = "Remove files",
    .run = fs_rm,
};

static bool fs_stat(const struct arguments *arguments, TF_Status *status) {
  return for_each_match(arguments, arguments->operands.count, describe, status);
}

const struct command fs_stat_command = {
    .name = "fs",
    .action = "stat",
    .operands = "FILE...",
    .summary = "Print the kind, size and time of files",
    .run = fs_stat,
};
