/* Keeps the secrets that URIs carry out of messages. */
#ifndef CORE_BASE_SECRETS_H
#define CORE_BASE_SECRETS_H

/* In place. A star takes the place of each login, and of each query that has a value in it. */
void secrets_hide(char *text);

#endif
