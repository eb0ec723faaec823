// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/util.h"
#include "metadata.h"

/* Expat puts this between a namespace and a name */
#define SEPARATOR	' '
#define OURS		POLICY_NAMESPACE " "

struct reader {
	struct policy *policy;
	/* How many elements are open, and how many of those lie on the way to ours */
	unsigned int depth, matched;
	bool found;
	int status;
};

static const char *const path[] = { "domain", "metadata", OURS "policy" };

static void take_policy(struct reader *r, const char **attributes)
{
	if (r->found)
		r->status = complain("the metadata has more than one policy");
	r->found = true;

	for (; *attributes; attributes += 2) {
		const char *key = *attributes;

		if (!strncmp(key, OURS, strlen(OURS)))
			key += strlen(OURS);
		if (policy_set(r->policy, key, attributes[1]))
			r->status = EXIT_FAILURE;
	}
}

static void start_element(void *data, const char *name, const char **attributes)
{
	struct reader *r = data;

	if (r->matched == ARRAY_SIZE(path)) {
		r->status = complain("<policy> takes attributes, such as wfi_trap=\"notrap\", and no elements");
	} else if (r->matched == r->depth && !strcmp(name, path[r->depth])) {
		if (++r->matched == ARRAY_SIZE(path))
			take_policy(r, attributes);
	} else if (r->depth == 2 && r->matched == 2 && !strncmp(name, OURS, strlen(OURS))) {
		r->status = complain("the element of %s is <policy>, not <%s>", POLICY_NAMESPACE,
				     name + strlen(OURS));
	}

	r->depth++;
}

static void end_element(void *data, const char *name)
{
	struct reader *r = data;

	if (r->matched == r->depth--)
		r->matched--;
}

static void take_text(void *data, const char *text, int len)
{
	struct reader *r = data;

	for (int i = 0; i < len && r->matched == ARRAY_SIZE(path) && !r->status; i++) {
		if (!isspace((unsigned char)text[i]))
			r->status = complain("<policy> takes attributes, such as wfi_trap=\"notrap\", and no text");
	}
}

int read_metadata(FILE *xml, struct policy *policy)
{
	XML_Parser parser = must(XML_ParserCreateNS(NULL, SEPARATOR));
	struct reader r = { .policy = policy };
	char chunk[4096];

	XML_SetUserData(parser, &r);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, take_text);

	while (!r.status && !feof(xml)) {
		size_t len = fread(chunk, 1, sizeof(chunk), xml);

		if (ferror(xml))
			r.status = complain("cannot read the domain's XML: %s", strerror(errno));
		else if (!XML_Parse(parser, chunk, len, feof(xml)))
			r.status = complain("the domain's XML: %s",
					    XML_ErrorString(XML_GetErrorCode(parser)));
	}
	XML_ParserFree(parser);

	return r.status;
}
