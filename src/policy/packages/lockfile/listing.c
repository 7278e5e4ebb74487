#include "policy/packages/lockfile/listing.h"

#include "policy/packages/locked.h"
#include "policy/packages/lockfile/cut.h"

static void add(Listing *listing, Ecosystem ecosystem, Span name, Span version)
{
    Package package;
    if (version.len > 0 && package_set(&package, ecosystem, name, version))
        locked_print(listing->lines, &package);
}

void listing_finish(Listing *listing)
{
    if (!listing->elsewhere || listing->public)
        add(listing, listing->ecosystem, listing->name, listing->version);
    *listing = (Listing){listing->lines};
}

/* True if this begins a new entry. */
static bool enter(Listing *listing, Ecosystem ecosystem, Span key)
{
    if (listing->entry == key.data)
        return false;
    listing_finish(listing);
    listing->entry = key.data;
    listing->ecosystem = ecosystem;
    return true;
}

/* [@SCOPE/]NAME, then one of `separators`, then the version. */
static void split_npm(Listing *listing, Span text, const char *separators)
{
    Span rest = text;
    Span scope;
    if (span_starts_with(rest, "@"))
        span_take(&rest, '/', &scope);
    cut_word(&rest, "-_.~");
    if (rest.len == 0 || !strchr(separators, rest.data[0]))
        return;
    listing->name = (Span){text.data, text.len - rest.len};
    listing->version = span_skip(rest, 1);
}

/* Version 1 nests "dependencies". Later ones have "packages", by the path of each. */
static void list_npm(Listing *listing, const Walk *walk, Span value)
{
    bool by_path = walk_is_at(walk, "packages * *");
    if (!by_path && !(span_is(walk->keys[0], "dependencies") && walk->depth % 2 == 1 &&
                      walk_is_at(walk, "** dependencies * *")))
        return;
    Span key = walk->keys[walk->depth - 2];
    Span field = walk->keys[walk->depth - 1];
    if (enter(listing, ECOSYSTEM_NPM, key)) {
        listing->name = key;
        listing->elsewhere = by_path;
        while (by_path && cut_at(&key, "node_modules/", &listing->name)) {
            key = listing->name;
            listing->elsewhere = false;
        }
    }
    if (span_is(field, "name"))
        listing->name = value;
    else if (span_is(field, "version") && cut_prefix(&value, "npm:"))
        split_npm(listing, value, "@");
    else if (span_is(field, "version"))
        listing->version = value;
    else if (span_is(field, "resolved") || span_is(field, "inBundle") || span_is(field, "bundled"))
        listing->elsewhere |= !span_is(value, "false");
}

/* NAME@VERSION; in version 6 /NAME@VERSION(PEERS), and in version 5 /NAME/VERSION_PEERS. */
static void list_pnpm(Listing *listing, const Walk *walk, Span value)
{
    (void)value;
    if (!walk_is_at(walk, "packages * resolution *"))
        return;
    Span key = walk->keys[1];
    if (enter(listing, ECOSYSTEM_NPM, key)) {
        bool old = cut_prefix(&key, "/");
        split_npm(listing, key, old ? "@/" : "@");
        listing->version = cut_word(&listing->version, "-+.");
    }
    listing->elsewhere |= !span_is(walk->keys[3], "integrity");
}

/* Berry's NAME@npm:VERSION. Yarn 1 has a URL for each package. */
static void list_yarn(Listing *listing, const Walk *walk, Span value)
{
    Span version;
    if (walk_is_at(walk, "* resolution") && cut_at(&value, "@npm:", &version))
        add(listing, ECOSYSTEM_NPM, value, version);
}

/* ["NAME@VERSION", "URL, or nothing for the public registry", {...}, "integrity"] */
static void list_bun(Listing *listing, const Walk *walk, Span value)
{
    if (!walk_is_at(walk, "packages * *"))
        return;
    if (enter(listing, ECOSYSTEM_NPM, walk->keys[1]))
        split_npm(listing, value, "@");
    else
        listing->elsewhere |= span_starts_with(value, "http");
}

/* NAME@VERSION_PEERS, in "npm"; in version 3 in "packages npm", and in 2 in "npm packages". */
static void list_deno(Listing *listing, const Walk *walk, Span value)
{
    (void)value;
    if (walk_is_at(walk, "npm * tarball")) {
        enter(listing, ECOSYSTEM_NPM, walk->keys[1]);
        listing->elsewhere = true;
    } else if (walk_is_at(walk, "** npm * integrity") ||
               walk_is_at(walk, "npm packages * integrity")) {
        Span key = walk->keys[walk->depth - 2];
        enter(listing, ECOSYSTEM_NPM, key);
        split_npm(listing, key, "@");
        listing->version = cut_word(&listing->version, "-+.");
    }
}

/* The [[package]] tables of Cargo, uv, Poetry and PDM. True if the value is part of a source. */
static bool list_table(Listing *listing, Ecosystem ecosystem, const Walk *walk, Span value)
{
    if (walk->depth < 3 || !span_is(walk->keys[0], "package"))
        return false;
    /* A crate without a source is one of the workspace's own. */
    if (enter(listing, ecosystem, walk->keys[1]))
        listing->elsewhere = ecosystem == ECOSYSTEM_CARGO;
    if (walk_is_at(walk, "package * name"))
        listing->name = value;
    else if (walk_is_at(walk, "package * version"))
        listing->version = value;
    bool source = span_is(walk->keys[2], "source");
    listing->elsewhere |= source;
    return source;
}

static void list_cargo(Listing *listing, const Walk *walk, Span value)
{
    if (list_table(listing, ECOSYSTEM_CARGO, walk, value))
        listing->public |=
            span_is(value, LISTING_CRATES_IO) || span_is(value, "sparse+https://index.crates.io/");
}

static void list_python(Listing *listing, const Walk *walk, Span value)
{
    if (list_table(listing, ECOSYSTEM_PYPI, walk, value))
        listing->public |= span_starts_with(value, "https://pypi.org/simple");
}

/* PDM records no index, so a package is taken to be PyPI's unless it has a place of its own. */
static void list_pdm(Listing *listing, const Walk *walk, Span value)
{
    list_table(listing, ECOSYSTEM_PYPI, walk, value);
    listing->elsewhere |= walk_is_at(walk, "package * url") || walk_is_at(walk, "package * path") ||
                          walk_is_at(walk, "package * revision") ||
                          walk_is_at(walk, "package * files * url");
}

/* Any group but "_meta": "default", "develop", or a category of the project's own. */
static void list_pipenv(Listing *listing, const Walk *walk, Span value)
{
    if (walk_is_at(walk, "* * version") && cut_prefix(&value, "=="))
        add(listing, ECOSYSTEM_PYPI, walk->keys[1], value);
}

/* NAME[EXTRAS]==VERSION. A range locks nothing. */
static void list_requirements(Listing *listing, const Walk *walk, Span value)
{
    if (!walk_is_at(walk, "requirement"))
        return;
    Span name = cut_word(&value, "-_.");
    Span extras;
    value = cut_spaces(value);
    if (span_starts_with(value, "["))
        span_take(&value, ']', &extras);
    value = cut_spaces(value);
    if (!cut_prefix(&value, "===") && !cut_prefix(&value, "=="))
        return;
    value = cut_spaces(value);
    Span version = cut_word(&value, "-+._!");
    if (!span_starts_with(value, "*"))
        add(listing, ECOSYSTEM_PYPI, name, version);
}

static void list_go(Listing *listing, const Walk *walk, Span value)
{
    add(listing, ECOSYSTEM_GO, walk->keys[0], value);
}

static void list_nothing(Listing *listing, const Walk *walk, Span value)
{
    (void)listing, (void)walk, (void)value;
}

ListingFormat listing_format_named(const char *name)
{
    static const struct {
        const char *name;
        ListingFormat format;
    } formats[] = {
        {"npm", list_npm},       {"pnpm", list_pnpm},
        {"yarn", list_yarn},     {"bun", list_bun},
        {"cargo", list_cargo},   {"python", list_python},
        {"pipenv", list_pipenv}, {"requirements", list_requirements},
        {"go", list_go},         {"urls", list_nothing},
        {"deno", list_deno},     {"pdm", list_pdm},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return formats[i].format;
    g_assert_not_reached();
}
