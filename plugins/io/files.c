/* The ops that read, write and find files, on any filesystem. */
#include "io/writing.h"
#include "sdk/strings/numerals.h"

#include <fnmatch.h>
#include <stdlib.h>

static tfp_code infer_file(tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(expect_rank(call, i, i == 0 ? "filename" : "contents", 0, 0));
  }
  return infer_scalars(call);
}

static tfp_code run_read(tfp_call *call) {
  char *uri;
  struct buffer contents = {call};
  TRY(file_name(call, string_at(call->inputs[0], 0), &uri));
  TRY(read_whole(uri, &contents));
  return buffer_store(&contents, call->outputs[0], 0);
}

static tfp_code run_write(tfp_call *call) {
  char *uri;
  TRY(file_name(call, string_at(call->inputs[0], 0), &uri));
  TRY(host->call->check_path(call, uri, TFP_PATH_WRITE));
  return replace_file(call, uri, string_at(call->inputs[1], 0));
}

/* One step of a search: the names in `directory` that match `name`. */
struct search {
  const char *directory; /* empty, or with a slash at its end */
  char *name;
  const char *rest;     /* of the pattern, or NULL */
  struct buffer *found; /* pointers to paths */
};

static tfp_code search_from(const char *directory, const char *pattern, struct buffer *found);

static tfp_code visit(void *context, const char *name, uint32_t flags, tfp_status *status) {
  (void)status;
  const struct search *search = context;
  bool may_be_directory = (flags & (TFP_FILE_IS_DIRECTORY | TFP_FILE_IS_LINK)) != 0;
  locale_t own = uselocale(c_locale);
  bool matches = fnmatch(search->name, name, 0) == 0;
  uselocale(own);
  if (!matches || (search->rest != NULL && !may_be_directory)) {
    return TFP_OK;
  }
  struct buffer path = {search->found->call};
  buffer_format(&path, "%s%s%s%c", search->directory, name, search->rest == NULL ? "" : "/", '\0');
  TRY(buffer_check(&path));
  if (search->rest != NULL) {
    return search_from(path.data, search->rest, search->found);
  }
  buffer_append(search->found, &path.data, sizeof path.data);
  return buffer_check(search->found);
}

static tfp_code search_from(const char *directory, const char *pattern, struct buffer *found) {
  tfp_call *call = found->call;
  /* Directories without a wildcard need no listing. */
  const char *name = pattern + strcspn(pattern, "*?[\\");
  while (name > pattern && name[-1] != '/') {
    name--;
  }
  struct buffer path = {call};
  buffer_format(&path, "%s%.*s%c", directory, (int)(name - pattern), pattern, '\0');
  TRY(buffer_check(&path));
  size_t length = strcspn(name, "/");
  struct search search = {path.data, NULL, name[length] == '/' ? name + length + 1 : NULL, found};
  TRY(file_name(call, (tfp_bytes){name, length}, &search.name));
  tfp_code code =
      host->file->list(path.data[0] == '\0' ? "." : path.data, visit, &search, call->status);
  uint32_t abilities;
  if (code == TFP_NOT_FOUND || code == TFP_FAILED_PRECONDITION || code == TFP_PERMISSION_DENIED) {
    /* Nothing matches there, unless the fault lies with the filesystem's plugin. */
    forget_failure(call->status);
    return host->file->abilities(path.data[0] == '\0' ? "." : path.data, &abilities, call->status);
  }
  return code;
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tfp_code run_matching(tfp_call *call) {
  struct buffer found = {call};
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    char *pattern;
    TRY(file_name(call, string_at(call->inputs[0], i), &pattern));
    TRY(host->call->check_path(call, pattern, TFP_PATH_READ));
    TRY(search_from("", pattern, &found));
  }
  const char **paths = (void *)found.data;
  int64_t count = (int64_t)(found.size / sizeof *paths);
  if (count > 0) {
    qsort(paths, (size_t)count, sizeof *paths, compare_paths);
  }
  TRY(make_vector(call, 0, count));
  for (int64_t i = 0; i < count; i++) {
    /* The search may have passed through a link. */
    TRY(host->call->check_path(call, paths[i], TFP_PATH_READ));
    TRY(string_set(call, call->outputs[0], i, bytes_of(paths[i])));
  }
  return TFP_OK;
}

static tfp_code infer_matching(tfp_call *call) {
  TRY(expect_rank(call, 0, "pattern", 0, 1));
  return set_vector_shape(call, 0, TFP_UNKNOWN_SIZE);
}

/* Files change between runs, so what is read must not become a constant. */
#define READS (TFP_OP_STATEFUL | TFP_OP_READS_ONLY | TFP_OP_USES_FILES)

static const struct cpu_op rows[] = {
    {CPU_OP("ReadFile", "filename: string", "contents: string", NULL), .op.flags = READS,
     .op.infer = infer_file, .kernel.run = run_read},
    {CPU_OP("WriteFile", "filename: string; contents: string", NULL, NULL),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_USES_FILES, .op.infer = infer_file,
     .kernel.run = run_write},
    {CPU_OP("MatchingFiles", "pattern: string", "filenames: string", NULL), .op.flags = READS,
     .op.infer = infer_matching, .kernel.run = run_matching},
};

const struct op_rows file_rows = {rows, COUNT_OF(rows)};
