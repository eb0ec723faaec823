// SPDX-License-Identifier: GPL-2.0
/*
 * libvirt passes on metadata that breaks the rules of XML namespaces: prefixes that
 * nobody has declared, names with two colons, spaces in a URI. Expat would reject the
 * whole domain for these. So it reads plain XML, and only our own prefix is looked up.
 */
#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "../config/profile.h"
#include "../lib/util.h"
#include "metadata.h"

/* The elements on the way to ours */
enum level { OUTSIDE, IN_DOMAIN, IN_METADATA, IN_POLICY };

struct binding {
	char *prefix;
	bool is_ours;
};

struct reader {
	struct policy policy;
	enum level level;
	/* How many elements are open, and how many of those have led off the way */
	unsigned int depth, astray;
	/* The declarations of the open elements on the way, and where each one's begin */
	struct binding *bindings;
	size_t nr_bindings, first_binding[IN_POLICY];
	bool found, wrong;
};

/* The prefix that an attribute declares, which is "" for the default; or NULL */
static const char *declared_by(const char *attribute)
{
	if (!strcmp(attribute, "xmlns"))
		return "";

	return strncmp(attribute, "xmlns:", strlen("xmlns:")) ? NULL : strchr(attribute, ':') + 1;
}

static void bind(struct reader *r, const char **attributes)
{
	for (; *attributes; attributes += 2) {
		const char *prefix = declared_by(*attributes);

		if (!prefix)
			continue;

		r->bindings = grow(r->bindings, &r->nr_bindings, sizeof(*r->bindings));
		r->bindings[r->nr_bindings - 1] = (struct binding){
			.prefix = must(strdup(prefix)),
			.is_ours = !strcmp(attributes[1], POLICY_NAMESPACE),
		};
	}
}

static void unbind(struct reader *r, size_t keep)
{
	while (r->nr_bindings > keep)
		free(r->bindings[--r->nr_bindings].prefix);
}

static const struct binding *binding_of(const struct reader *r, const char *name)
{
	size_t len = strchr(name, ':') ? strcspn(name, ":") : 0;

	for (size_t i = r->nr_bindings; i--;) {
		const struct binding *b = &r->bindings[i];

		if (strlen(b->prefix) == len && !strncmp(b->prefix, name, len))
			return b;
	}

	return NULL;
}

static bool is_ours(const struct reader *r, const char *name)
{
	const struct binding *b = binding_of(r, name);

	return b && b->is_ours;
}

/* Other programs may annotate our element, in a namespace of their own */
static bool is_foreign(const struct reader *r, const char *attribute)
{
	return declared_by(attribute) || !strncmp(attribute, "xml:", strlen("xml:")) ||
	       (strchr(attribute, ':') && binding_of(r, attribute) && !is_ours(r, attribute));
}

/* "virsh metadata" adds its prefix even to a name that has one */
static const char *local_name(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? colon + 1 : name;
}

static void take_policy(struct reader *r, const char *name, const char **attributes)
{
	if (strcmp(local_name(name), "policy")) {
		r->wrong = complain("the element of %s is <policy>, not <%s>", POLICY_NAMESPACE,
				    local_name(name));
		return;
	}

	if (r->found)
		r->wrong = complain("the metadata has more than one policy");
	r->found = true;

	for (; *attributes; attributes += 2) {
		const char *key = is_ours(r, *attributes) ? local_name(*attributes) : *attributes;

		if (!is_foreign(r, *attributes) && policy_set(&r->policy, key, attributes[1]))
			r->wrong = true;
	}
}

/* Returns whether the element is the next on the way */
static bool enter(struct reader *r, const char *name, const char **attributes)
{
	size_t first = r->nr_bindings;
	bool entered;

	bind(r, attributes);
	if (r->level == IN_METADATA)
		entered = is_ours(r, name);
	else
		entered = !strcmp(name, r->level == OUTSIDE ? "domain" : "metadata");

	if (!entered) {
		unbind(r, first);
		return false;
	}

	r->first_binding[r->level++] = first;
	if (r->level == IN_POLICY)
		take_policy(r, name, attributes);

	return true;
}

static void start_element(void *data, const char *name, const char **attributes)
{
	struct reader *r = data;
	bool is_root = !r->depth++;

	if (r->level == IN_POLICY && !r->wrong)
		r->wrong = complain("<policy> takes attributes, such as wfi_trap=\"notrap\", and no elements");

	if (r->astray || r->level == IN_POLICY || (!enter(r, name, attributes) && !is_root))
		r->astray++;
}

static void end_element(void *data, const char *name)
{
	struct reader *r = data;

	r->depth--;
	if (r->astray)
		r->astray--;
	else if (r->level != OUTSIDE)
		unbind(r, r->first_binding[--r->level]);
}

static void take_text(void *data, const char *text, int len)
{
	struct reader *r = data;

	for (int i = 0; i < len && r->level == IN_POLICY && !r->wrong; i++) {
		if (!isspace((unsigned char)text[i]))
			r->wrong = complain("<policy> takes attributes, such as wfi_trap=\"notrap\", and no text");
	}
}

enum metadata read_metadata(FILE *xml, struct policy *policy)
{
	XML_Parser parser = must(XML_ParserCreate(NULL));
	struct reader r = {};
	bool unreadable = false;
	char chunk[4096];

	XML_SetUserData(parser, &r);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, take_text);

	while (!r.wrong && !unreadable && !feof(xml)) {
		size_t len = fread(chunk, 1, sizeof(chunk), xml);

		if (ferror(xml))
			unreadable = complain("cannot read the domain's XML: %s", strerror(errno));
		else if (!XML_Parse(parser, chunk, len, feof(xml)))
			unreadable = complain("the domain's XML: %s",
					      XML_ErrorString(XML_GetErrorCode(parser)));
	}
	XML_ParserFree(parser);
	unbind(&r, 0);
	free(r.bindings);

	if (!r.wrong && !unreadable)
		r.wrong = profile_expand(&r.policy, NULL);

	*policy = r.wrong || unreadable ? (struct policy){} : r.policy;
	if (r.wrong)
		return METADATA_WRONG;

	return unreadable ? METADATA_UNREADABLE : METADATA_GOOD;
}
