#include "../base/rows.h"
#include "derive.h"

#define NPM "registry.npmjs.org"
#define NODE NPM " nodejs.org"
#define DENO "jsr.io " NPM
#define PYTHONS "releases.astral.sh github.com release-assets.githubusercontent.com"
#define WHEELS "https://files.pythonhosted.org/packages/00/00/" DIGITS DIGITS DIGITS
#define DIGITS "01234567890123456789"
#define YARN "registry.yarnpkg.com repo.yarnpkg.com"
#define CRATES "index.crates.io static.crates.io"
#define GO "proxy.golang.org sum.golang.org storage.googleapis.com"
#define PYPI "pypi.org files.pythonhosted.org"
#define GEMS "rubygems.org index.rubygems.org"
#define PACKAGIST "repo.packagist.org packagist.org api.github.com codeload.github.com"
#define MAVEN "repo.maven.apache.org repo1.maven.org"
#define GRADLE \
    MAVEN " plugins.gradle.org plugins-artifacts.gradle.org maven.google.com dl.google.com"
#define NUGET "api.nuget.org globalcdn.nuget.org"

/* In `text`, a backquote stands for a double quote. */
typedef struct {
    const char *name, *path, *text, *allowed, *others, *packages;
} Sample;

/* clang-format off */
static const Sample samples[] = {
    {"package-json", "web/package.json",
     "{`homepage`: `https://home.test/`, `repository`: {`url`: `git+https://own.test/r.git`},\n"
     " `publishConfig`: {`registry`: `https://publish.test/`},\n"
     " `dependencies`: {`a`: `^1`, `b`: `https://files.test/b.tgz`, `c`: `file:../c`}}\n",
     NODE, "files.test", ""},
    {"package-json-github", "package.json",
     "{`repository`: `own/r`, `dependencies`: {`a`: `github:o/a#v1`, `b`: `o/b.js`,\n"
     " `c`: `../c`, `d`: `./d`, `e`: `npm:@s/e@1`, `f`: `workspace:p/f`, `g`: `~/g`}}\n",
     NODE, "github.com[/o/a][/o/b.js] codeload.github.com", ""},
    {"github-release", "requirements.txt", "https://github.com/o/a/releases/download/v1/a.whl\n",
     PYPI, "github.com release-assets.githubusercontent.com", ""},
    {"github-archive", "requirements.txt", "a @ https://github.com/o/a/archive/refs/tags/v1.zip\n",
     PYPI, "github.com codeload.github.com", ""},
    {"github-api-tarball", "requirements.txt", "https://api.github.com/repos/o/a/tarball/v1\n",
     PYPI, "api.github.com codeload.github.com", ""},
    {"github-raw", "requirements.txt", "https://github.com/o/a/raw/main/a.whl\n",
     PYPI, "github.com raw.githubusercontent.com", ""},
    {"no-redirect", "requirements.txt",
     "git+https://github.com/o/archive\nhttps://forge.test/o/a/archive/v1.zip\n",
     PYPI, "github.com[/o/archive] forge.test", ""},
    {"deno-json", "deno.jsonc",
     "/* `imports`: {`old`: `https://old.test/`} */ {`lock`: true/**/, // https://comment.test/\n"
     " `imports`: {`a`: `jsr:@s/a@1`, `g`: `npm:simple-git@3`, `u/`: /* / */ `https://cdn.test/u/`},\n"
     " `scopes`: {`https://scope.test/`: {`a`: `https://other.test/a.js`}},\n"
     " `tasks`: {`get`: `curl https://task.test/*`}}\n", DENO, "cdn.test other.test", ""},
    {"deno-5", "deno.lock",
     "{`version`: `5`, `jsr`: {`@s/j@1.0.0`: {`integrity`: `00`}},\n"
     " `npm`: {`@s/a_b@1.0.0_c@2.0.0`: {`integrity`: `x`, `dependencies`: [`c`]},\n"
     "   `p@1.0.0`: {`integrity`: `x`, `tarball`: `https://corp.test/p.tgz`},\n"
     "   `c@2.0.0-rc.1`: {`integrity`: `x`}},\n"
     " `redirects`: {`https://short.test/u`: `https://cdn.test/u.js`},\n"
     " `remote`: {`https://cdn.test/u.js`: `00`}}\n",
     DENO, "corp.test short.test cdn.test", "npm @s/a_b 1.0.0,npm c 2.0.0-rc.1"},
    {"deno-3", "deno.lock", "{`packages`: {`npm`: {`a@1.0.0`: {`integrity`: `x`}}}}\n",
     DENO, "", "npm a 1.0.0"},
    {"deno-2", "deno.lock", "{`npm`: {`packages`: {`a@1.0.0`: {`integrity`: `x`}}}}\n",
     DENO, "", "npm a 1.0.0"},
    {"rust-toolchain", "rust-toolchain", "1.80.0\n", "static.rust-lang.org", "", ""},
    {"python-version", ".python-version", "3.12\n", PYTHONS, "", ""},
    {"setup-cfg", "setup.cfg",
     "[metadata]\nurl = https://home.test/\nlong_description =\n  [options]\n"
     "  install_requires = https://prose.test/\n[options] ; why\n  install_requires:\n"
     "    a>=1 # https://comment.test/\n\n# x\n\t\t\tu @ https://files.test/u.whl\n"
     "  project = https://other.test/\n"
     "[options.extras_require]\ndev = g @ git+https://git.test/o/g@main\n",
     PYPI, "files.test git.test[/o/g]", ""},
    {"pdm-project", "pyproject.toml",
     "[[tool.pdm.source]]\nurl = `https://corp.test/simple`\n[tool.pdm.dev-dependencies]\n"
     "dev = [`-e git+https://git.test/o/g.git@main#egg=g`]\n", PYPI, "corp.test git.test[/o/g]", ""},
    {"pdm-toml", "pdm.toml",
     "[pypi.corp]\nurl = `https://corp.test/simple`\n[repository.r]\nurl = `https://publish.test/`\n",
     "", "corp.test", ""},
    {"pdm-lock", "pdm.lock",
     "[metadata]\nlock_version = `4.5.0`\n[[metadata.targets]]\nrequires_python = `>=3.9`\n"
     "[[package]]\nname = `A_b`\nversion = `1.2`\nfiles = [{file = `a.whl`, hash = `sha256:00`}]\n"
     "[[package]]\nname = `g`\nversion = `1`\ngit = `https://git.test/o/g.git`\nrevision = `abc`\n"
     "[[package]]\nname = `own`\nversion = `1`\npath = `./own`\n"
     "[[package]]\nname = `u`\nversion = `1`\nurl = `https://files.test/u.whl`\n"
     "[[package]]\nname = `p`\nversion = `1`\nfiles = [{url = `https://corp.test/p.whl`}]\n"
     "[[package]]\nname = `s`\nversion = `3`\nfiles = [{url = `" WHEELS "/s-3.tar.gz`}]\n",
     PYPI, "git.test[/o/g] files.test corp.test", "pypi a-b 1.2,pypi s 3"},
    {"pylock", "pylock.dev.toml",
     "lock-version = '1.0'\n[[packages]]\nname = 'a'\nversion = '1.2'\n[[packages.wheels]]\n"
     "upload-time = 2025-01-25T11:30:10.16+00:00\nurl = '" WHEELS "/a-1.2-py3-none-any.whl'\n"
     "[packages.wheels.hashes]\nsha256 = '00'\n"
     "[[packages]]\nname = 'p'\nversion = '1'\nindex = 'https://corp.test/simple'\n"
     "sdist = {url = 'https://cdn.test/p-1.tar.gz'}\n"
     "[[packages]]\nname = 'g'\nvcs = {type = 'git', url = 'https://git.test/o/g'}\n"
     "[[packages]]\nname = 'u'\n[packages.archive]\nurl = 'https://files.test/u.zip'\n",
     PYPI, "corp.test cdn.test git.test[/o/g] files.test", "pypi a 1.2"},
    {"berry-archive", "yarn.lock",
     "`a@npm:1`:\n  resolution: `a@npm:1.0.0::__archiveUrl="
     "https%3A%2F%2Fregistry.npmjs.org%2Fa%2F-%2Fa-1.0.0.tgz`\n\n"
     "`b@npm:1`:\n  resolution: `b@npm:1.0.0::__archiveUrl=https%3A%2F%2Fcorp.test%2Fb&x=y`\n\n"
     "`c@npm:1`:\n  resolution: `c@npm:1.0.0::__archiveUrl=https%3A%2F%2Fnul.test%00`\n",
     YARN " " NPM, "corp.test", "npm a 1.0.0"},
    {"cargo-git-index", "Cargo.lock",
     "[[package]]\nname = `p`\nversion = `0.1.0`\nsource = `registry+https://corp.test/index`\n",
     CRATES, "corp.test[/index]", ""},
    {"poetry-git", "poetry.lock",
     "[[package]]\n[package.source]\ntype = `git`\nurl = `https://git.test/o/g`\n"
     "[[package]]\n[package.source]\ntype = `url`\nurl = `https://files.test/p.zip`\n"
     "[metadata]\ncontent-hash = `0`\n", PYPI, "git.test[/o/g] files.test", ""},
    {"poetry-project", "pyproject.toml",
     "[tool.poetry.dev-dependencies]\ng = {git = `https://git.test/o/g`}\n"
     "[tool.poetry.dependencies]\nt = [{platform = `linux`, url = `https://files.test/t.whl`}]\n",
     PYPI, "git.test[/o/g] files.test", ""},
    {"requirements-tab", "requirements.txt", "a==1\t# https://comment.test/\n", PYPI, "", "pypi a 1"},
    {"gemfile-github", "Gemfile", "gem 'a', require: 'a/b'\ngem 'g', github: 'o/g', branch: 'x/y'\n",
     GEMS, "github.com[/o/g]", ""},
    {"composer-vcs", "composer.json",
     "{`repositories`: [{`type`: `vcs`, `url`: `https://git.test/o/g`},\n"
     " {`type`: `composer`, `url`: `https://corp.test/p`}]}\n",
     PACKAGIST, "git.test[/o/g] corp.test", ""},
    {"gradle-nested", "settings.gradle",
     "repositories {\n  if (mirror) { maven { url 'https://one.test' } }\n"
     "  exclusiveContent { forRepository { maven { url 'https://two.test' } } }\n}\n",
     GRADLE, "one.test two.test", ""},
    {"npm-3", "package-lock.json",
     "{`packages`: {``: {`name`: `own`, `version`: `1.0.0`},\n"
     " `node_modules/a`: {`version`: `1.0.0`, `funding`: {`url`: `https://fund.test/`},\n"
     "   `resolved`: `https://registry.npmjs.org/a/-/a-1.0.0.tgz`},\n"
     " `node_modules/a/node_modules/@s/b`: {`version`: `2.0.0-rc.1`, `bin`: {`name`: `x`}},\n"
     " `node_modules/alias`: {`name`: `real`, `version`: `3.0.0`},\n"
     " `node_modules/private`: {`version`: `1.0.0`, `resolved`: `https://NPM.Corp.test:8443/p.tgz`},\n"
     " `node_modules/g`: {`version`: `1.0.0`, `resolved`: `git+ssh://git@github.com/o/g.git#abc`},\n"
     " `node_modules/w`: {`resolved`: `packages/w`, `link`: true},\n"
     " `packages/w`: {`name`: `w`, `version`: `1.0.0`}}}\n",
     NPM, "npm.corp.test:8443 github.com[/o/g] codeload.github.com",
     "npm a 1.0.0,npm @s/b 2.0.0-rc.1,npm real 3.0.0"},
    {"npm-1", "npm-shrinkwrap.json",
     "{`name`: `own`, `version`: `1.0.0`, `dependencies`: {\n"
     " `a`: {`version`: `1.0.0`, `requires`: {`version`: `9.0.0`},\n"
     "   `dependencies`: {`b`: {`version`: `2.0.0`,\n"
     "     `resolved`: `http://registry.npmjs.org/b/-/b-2.0.0.tgz`}}},\n"
     " `alias`: {`version`: `npm:@s/real@3.0.0`}, `in`: {`version`: `1.0.0`, `bundled`: true},\n"
     " `g`: {`version`: `git://git.test/o/g.git#abc`}}}\n",
     NPM, "git.test[/o/g]", "npm a 1.0.0,npm b 2.0.0,npm @s/real 3.0.0"},
    {"npmrc", ".npmrc",
     "; registry=https://comment.test/\n@s:registry = `https://scope.test/npm/`\n"
     "//auth.test/:_authToken=${TOKEN}\nproxy=http://proxy.test/\nREGISTRY=http://plain.test/\n"
     "@jsr:registry=https://npm.jsr.io\n@v:registry=https://${HOST}/\n",
     "npm.jsr.io", "scope.test plain.test:80", ""},
    {"credentials", ".npmrc",
     "registry=https://me:pw@one.test/\n@a:registry=https://me:p@w@two.test/?token=pw\n"
     "@b:registry=https://p/w@three.test/\n@c:registry=https://p.w#d@four.test/\n",
     "", "one.test two.test", ""},
    {"addresses", ".npmrc",
     "registry=http://localhost:4873/\n@a:registry=https://192.0.2.1/\n@b:registry=https://[::1]/\n"
     "@c:registry=https://*.wild.test/\n@d:registry=ftp://ftp.test/\n", "", "", ""},
    {"look-alikes", ".npmrc",
     "registry=https://registry.npmjs.org.evil.test/\n@a:registry=https://registry.npmjs.org@b.test/\n"
     "@b:registry=https://registry.npmjs.org:8443/\n@c:registry=https://storage.googleapis.com/mine/\n",
     "", "registry.npmjs.org.evil.test b.test registry.npmjs.org:8443 storage.googleapis.com", ""},
    {"pnpm-9", "pnpm-lock.yaml",
     "---\nlockfileVersion: '9.0'\n\nimporters:\n\n  .: {}\n\npackages:\n\n"
     "  '@s/a@1.0.0':\n    resolution: {integrity: sha512-AA==}\n    engines: {node: '>=8, <9'}\n"
     "    deprecated: |-\n      See: https://note.test/\n\n      it's {old\n    cpu: [x64]\n\n"
     "  b@2.0.0:\n    resolution: {integrity: sha512-AA==, tarball: https://corp.test/b.tgz}\n\n"
     "  c@git+https://git.test/c.git#1:\n"
     "    resolution: {commit: 1, repo: git@git.test:o/c.git, type: git}\n\n"
     "snapshots:\n\n  ? long@1.0.0(b@2.0.0)\n  : dependencies:\n      b: 2.0.0\n"
     "    transitivePeerDependencies:\n      - '@s/x'\n",
     NPM, "corp.test git.test[/o/c]", "npm @s/a 1.0.0"},
    {"pnpm-5-and-6", "pnpm-lock.yaml",
     "lockfileVersion: 5.4\npackages:\n  /@s/a/1.0.0_b@2.0.0:\n    resolution: {integrity: x}\n"
     "  /b_c@2.0.0(d@1.0.0):\n    resolution:\n      integrity: x\n",
     NPM, "", "npm @s/a 1.0.0,npm b_c 2.0.0"},
    {"pnpm-workspace", "pnpm-workspace.yaml",
     "packages:\n- 'apps/*'\nregistries:\n  '@s': https://corp.test/ # ours\n"
     "  https://keyed.test/:\n    scopes: [`@t`]\n", "", "corp.test keyed.test", ""},
    {"yarn-1", "yarn.lock",
     "# yarn lockfile v1\n\n`@s/a@^1`, `@s/a@^1.1`:\n  version `1.1.0`\n"
     "  resolved `https://registry.yarnpkg.com/@s/a/-/a-1.1.0.tgz#abc`\n  integrity sha512-AA==\n"
     "  dependencies:\n    resolved `https://not-a-field.test/`\n\n"
     "b@^2:\n  version `2.0.0`\n  resolved `https://corp.test/b/-/b-2.0.0.tgz`\n",
     YARN " " NPM, "corp.test", "npm @s/a 1.1.0"},
    {"berry", "yarn.lock",
     "__metadata:\n  version: 8\n\n`@s/git@npm:^1, @s/git@npm:^1.1`:\n  version: 1.1.0\n"
     "  resolution: `@s/git@npm:1.1.0`\n\n? `long@npm:1`\n:\n  resolution: `long@npm:1.0.0`\n\n"
     "`g@o/g`:\n  resolution: `g@https://git.test/o/g.git#commit=abc`\n\n"
     "`own@workspace:.`:\n  version: 0.0.0-use.local\n  resolution: `own@workspace:.`\n",
     YARN " " NPM, "git.test[/o/g]", "npm @s/git 1.1.0,npm long 1.0.0"},
    {"yarnrc", ".yarnrc", "`@s:registry` `https://corp.test/`\n", "", "corp.test", ""},
    {"yarnrc-yml", ".yarnrc.yml",
     "npmPublishRegistry: https://publish.test\nplugins:\n  - path: p.cjs\n"
     "    spec: `https://plugin.test/`\nnpmScopes:\n  s:\n    npmRegistryServer: `https://corp.test`\n",
     YARN, "corp.test", ""},
    {"bun", "bun.lock",
     "{`packages`: {\n `x/a`: [`@s/a@1.0.0`, ``, {`dependencies`: {`b`: `2`}}, `sha512-AA==`],\n"
     " `b`: [`b@2.0.0`, `https://corp.test/b.tgz`, {}, ``],\n `w`: [`w@workspace:w`],\n},}\n",
     NPM, "corp.test", "npm @s/a 1.0.0"},
    {"bunfig", "bunfig.toml",
     "[install]\nregistry = { url = 'https://one.test', token = `$T` }\n"
     "[install.scopes]\n`@s` = `https://two.test`\n", "", "one.test two.test", ""},
    {"cargo-toml", "Cargo.toml",
     "[package]\nrepository = `https://own.test/r`\ndescription = ```\n[not] \\``` a table\n````\n"
     "[target.'cfg(unix)'.dependencies]\ng.git = `https://git.test/o/g` # why\n",
     CRATES, "git.test[/o/g]", ""},
    {"cargo-lock", "Cargo.lock",
     "version = 4\n\n[[package]]\nname = `Inflector`\nversion = `0.1.0+b.1`\n"
     "source = `registry+https://github.com/rust-lang/crates.io-index`\ndependencies = [\n `g`,\n]\n\n"
     "[[package]]\nname = `own`\nversion = `0.1.0`\n\n"
     "[[package]]\nname = `g`\nversion = `0.1.0`\nsource = `git+https://git.test/o/g?rev=1#abc`\n\n"
     "[[package]]\nname = `p`\nversion = `0.1.0`\nsource = `sparse+https://corp.test/index/`\n",
     CRATES, "git.test[/o/g] corp.test", "cargo inflector 0.1.0+b.1"},
    {"cargo-config", "a/.cargo/config.toml",
     "[registries.corp]\nindex = `sparse+https://corp.test/`\n[http]\nproxy = `http://proxy.test`\n",
     "", "corp.test", ""},
    {"go-mod", "go.mod", "module own.test/m\nrequire dep.test/a v1.0.0\n", GO, "", ""},
    {"go-sum", "go.sum", "dep.test/A v1.0.0 h1:AA=\n\ndep.test/b v2.0.0+incompatible/go.mod h1:AA=\n",
     GO, "", "go dep.test/A v1.0.0,go dep.test/b v2.0.0+incompatible/go.mod"},
    {"pyproject", "pyproject.toml",
     "[project]\ndependencies = [`a>=1`, `g @ git+https://git.test/o/g@main`]\n"
     "[project.urls]\nhome = `https://home.test`\n[[tool.uv.index]]\nurl = `https://uv.test/simple`\n"
     "publish-url = `https://publish.test`\n[[tool.poetry.source]]\nurl = `https://poetry.test/`\n",
     PYPI, "git.test[/o/g] uv.test poetry.test", ""},
    {"uv", "uv.lock",
     "version = 1\n[[package]]\nname = `a-b`\nversion = `1.2`\n"
     "source = { registry = `https://pypi.org/simple` }\ndependencies = [{ name = `p` }]\n"
     "[[package]]\nname = `own`\nversion = `1`\nsource = { editable = `.` }\n"
     "[package.metadata]\nrequires-dist = [{ name = `a-b` }]\n"
     "[[package]]\nname = `p`\nversion = `1`\nsource = { registry = `https://corp.test/simple` }\n"
     "wheels = [\n  { url = `https://cdn.test/p-1-py3-none-any.whl`, size = 1 },\n]\n",
     PYPI " " PYTHONS, "corp.test cdn.test", "pypi a-b 1.2"},
    {"poetry", "poetry.lock",
     "[[package]]\nname = `A_b`\nversion = `1.2`\ndescription = `See https://note.test \\`x\\``\n"
     "[package.dependencies]\nname = `*`\n[[package]]\nname = `p`\nversion = `1`\n"
     "[package.extras]\nx = []\n[package.source]\ntype = `legacy`\nurl = `https://corp.test/simple`\n"
     "[[package]]\nname = `c`\nversion = `3`\n[metadata]\ncontent-hash = `0`\n",
     PYPI, "corp.test", "pypi a-b 1.2,pypi c 3"},
    {"requirements", "requirements/dev.txt",
     "# https://comment.test/\n--pre -i https://one.test/simple\n--extra-index-url=https://two.test/\n"
     "-r base.txt\nZope.Interface[x, y] == 5.10.0 ; python_version > '3' \\\n    --hash=sha256:00\n"
     "range>=1 # https://comment.test/\nwild==1.*\nrc==2024.01-RC1\n"
     "-e git+ssh://git@git.test/o/g.git@v1#egg=g\nu @ https://three.test/u.whl\n",
     PYPI, "one.test two.test git.test[/o/g] three.test", "pypi zope-interface 5.10,pypi rc 2024.1rc1"},
    {"pipfile", "Pipfile", "[[source]]\nurl = `https://pypi.python.org/simple`\n",
     PYPI " pypi.python.org", "", ""},
    {"pipenv", "Pipfile.lock",
     "{`_meta`: {`sources`: [{`url`: `https://corp.test/simple`}]},\n"
     " `default`: {`a`: {`version`: `==1.2`}}, `develop`: {`g`: {`git`: `https://git.test/o/g.git`}}}\n",
     PYPI, "corp.test git.test[/o/g]", "pypi a 1.2"},
    {"gemfile", "Gemfile",
     "source 'https://rubygems.org' # it's `https://comment.test`\nsource `https://corp.test` do\n"
     "  gem 'g', :git => 'https://git.test/o/g.git'\nend\n=begin\nsource 'https://old.test'\n=end\n",
     GEMS, "corp.test git.test[/o/g]", ""},
    {"gemfile-lock", "Gemfile.lock",
     "GIT\n  remote: git@git.test:o/g.git\n  specs:\n    g (1.0)\n\nPATH\n  remote: .\n\n"
     "GEM\n  remote: https://corp.test/\n  specs:\n    a (1.0)\n\nDEPENDENCIES\n  a\n",
     GEMS, "git.test[/o/g] corp.test", ""},
    {"composer-json", "composer.json", "{`repositories`: [{`url`: `https://corp.test`}]}\n",
     PACKAGIST, "corp.test", ""},
    {"composer-lock", "composer.lock",
     "{`packages`: [{`source`: {`url`: `https://github.com/o/a.git`}, `homepage`: `https://home.test`,\n"
     " `dist`: {`url`: `https://api.github.com/repos/o/a/zipball/abc`}}],\n"
     " `packages-dev`: [{`dist`: {`url`: `https:\\/\\/corp.test\\/b.zip`}}]}\n",
     PACKAGIST, "corp.test", ""},
    {"maven", "pom.xml",
     "<?xml version=`1.0`?>\n<project xmlns='http://schema.test/4'><url>https://home.test</url>\n"
     "<name>&oslash;</name><repositories><!-- <repository><url>https://old.test</url></repository> -->\n"
     "<repository><snapshots/><url>\n https://corp.test/m2 </url></repository></repositories>\n"
     "<distributionManagement><repository><url>https://publish.test</url></repository>\n"
     "</distributionManagement></project>\n", MAVEN, "corp.test", ""},
    {"gradle", "app/build.gradle.kts",
     "/* repositories { maven(`https://old.test`) } */\nrepositories {\n  maven(`https://one.test`)\n"
     "  // maven(`https://old.test`)\n  maven { url = uri(`https://two.test/m2`) }\n"
     "  maven { url 'https://dl.google.com/dl/android/maven2' }\n}\nval home = `https://home.test`\n"
     "publishing { repositories { maven { url = uri(`https://publish.test`) } } }\n",
     GRADLE, "one.test two.test", ""},
    {"gradle-wrapper", "gradle/wrapper/gradle-wrapper.properties",
     "distributionUrl=https\\://services.gradle.org/distributions/gradle-8.10-bin.zip\n",
     "services.gradle.org downloads.gradle.org github.com release-assets.githubusercontent.com", "", ""},
    {"csproj", "src/App/App.csproj", "<Project/>\n", NUGET, "", ""},
    {"nuget", "NuGet.Config",
     "<configuration><config><add key=`defaultPushSource` value=`https://publish.test`/></config>\n"
     "<packageSources><clear /><add key=`n` value=`https://api.nuget.org/v3/index.json` />\n"
     "<add value='https://corp.test/v3/index.json' key='c'/></packageSources></configuration>\n",
     NUGET, "corp.test", ""},
};

typedef struct {
    const char *name, *path, *text, *words;
} Damage;

#define RESOLVED "{`packages`: {`node_modules/a`: {`resolved`: `https://corp.test/a.tgz`}"
static const Damage damages[] = {
    {"json-cut", "package-lock.json", RESOLVED, "line 1: the file ends too early"},
    {"json-comma", "package-lock.json", RESOLVED "\n `b`: {}}}\n", "line 2: expected a comma"},
    {"json-twice", "package-lock.json", RESOLVED "}}\n{}", "text after the end"},
    {"json-open-comment", "deno.jsonc", "{\n/* `imports`: {}}\n", "line 2: expected a key"},
    {"ini-no-section", "setup.cfg", "install_requires = a\n", "line 1: expected a section"},
    {"ini-cut", "setup.cfg", "[options]\na = b\n[options.ex", "line 3: expected a section"},
    {"pdm-other", "pdm.lock", "[[package]]\nname = `a`\n", "incomplete"},
    {"pylock-other", "pylock.toml", "[[packages]]\nname = `a`\n", "incomplete"},
    {"empty", "package-lock.json", "", "the file ends too early"},
    {"lfs-pointer", "bun.lockb", "version https://git-lfs.github.com/spec/v1\n", "does not begin"},
    {"conflict", "yarn.lock", "a@1:\n<<<<<<< HEAD\n  version `1`\n=======\n", "line 2: a merge"},
    {"yarn-cut", "yarn.lock", "a@1:\n  resolved `https://registry.yarnpkg.co", "line 2: a string"},
    {"yarn-prose", "yarn.lock", "Not found\n", "line 1: expected a package"},
    {"pnpm-cut", "pnpm-lock.yaml",
     "lockfileVersion: 9\npackages:\n  a@1.0.0:\n    resolution: {tarball: https://corp.te", "too early"},
    {"pnpm-cut-key", "pnpm-lock.yaml", "lockfileVersion: 9\npackages:\n  a@1.0", "line 3: expected"},
    {"pnpm-run-on", "pnpm-lock.yaml", "lockfileVersion:\n [] []\n", "line 2: expected the end"},
    {"pnpm-other", "pnpm-lock.yaml", "a: b\n", "incomplete"},
    {"toml-cut", "Cargo.lock", "[[package]]\nsource = `sparse+https://corp.te", "too early"},
    {"toml-junk", "uv.lock", "version = 1\n\x7f\x01\n", "line 2: expected a key"},
    {"poetry-cut", "poetry.lock", "[[package]]\nname = `a`\nversion = `1`\n", "incomplete"},
    {"go-cut", "go.sum", "dep.test/a v1.0.0 h1:AA=\ndep.test/b v1.0", "line 2: expected a module"},
    {"gems-cut", "Gemfile.lock", "GEM\n  remote: https://rubygems.or", "incomplete"},
    {"xml-cut", "pom.xml", "<project><repositories><repository><url>https://corp.te", "too early"},
    {"xml-crossed", "pom.xml", "<project><a></project>\n", "not open"},
    {"cr-alone", "requirements.txt", "a==1\rb==1\r", "CR alone"},
    {"requirements-html", "requirements.txt", "a==1\n<html>\n", "line 2: expected a requirement"},
};

typedef struct {
    const char *name, *path;
    bool wanted;
} Path;

static const Path paths[] = {
    {"deep", "a/b/c/go.sum", true},
    {"capitals", "GEMFILE", true},
    {"pattern", "requirements-dev.txt", true},
    {"other-text", "docs/notes.txt", false},
    {"longer-name", "my-package.json", false},
    {"folder", ".cargo/config", true},
    {"other-folder", "x.cargo/config", false},
    {"node-modules", "a/node_modules/b/package.json", false},
    {"vendor", "vendor/a/go.mod", false},
    {"vendor-like", "vendors/a/go.mod", true},
    {"empty", "", false},
};
/* clang-format on */

static GString *text_of(const char *text)
{
    GString *copy = g_string_new(text);
    g_strdelimit(copy->str, "`", '"');
    return copy;
}

static void check_form(const Sample *row, Span contents)
{
    g_auto(Derived) open = derive(REGISTRIES_OPEN, row->path, contents);
    g_assert_cmpstr(open.warnings, ==, "");
    g_assert_cmpstr(open.allowed, ==, row->allowed);
    g_assert_cmpstr(open.others, ==, row->others);
    g_assert_cmpstr(open.packages, ==, "");
    g_auto(Derived) locked = derive(REGISTRIES_LOCKED, row->path, contents);
    g_assert_cmpstr(locked.packages, ==, row->packages);
    g_assert_cmpstr(locked.others, ==, row->others);
}

static void assert_refused(const char *path, Span contents, const char *words)
{
    for (RegistriesMode mode = REGISTRIES_OPEN; mode <= REGISTRIES_LOCKED; mode++) {
        g_auto(Derived) derived = derive(mode, path, contents);
        g_assert_true(g_str_has_prefix(derived.warnings, path));
        assert_says(&(GError){.message = derived.warnings}, words);
        g_assert_cmpstr(derived.allowed, ==, "");
        g_assert_cmpstr(derived.others, ==, "");
        g_assert_cmpstr(derived.packages, ==, "");
    }
}

/* As written, then as editors and shells save it, then damaged. */
static void check_sample(const void *data)
{
    const Sample *row = data;
    g_autoptr(GString) text = text_of(row->text);
    check_form(row, span_of_string(text));
    check_form(row, (Span){text->str, text->len - 1});
    g_string_replace(text, "\n", "\r\n", 0);
    check_form(row, span_of_string(text));
    g_string_prepend(text, "\xef\xbb\xbf");
    check_form(row, span_of_string(text));
    Span wide;
    g_autofree char *utf16 = g_convert(text->str, -1, "UTF-16LE", "UTF-8", NULL, &wide.len, NULL);
    wide.data = utf16;
    check_form(row, wide);
    assert_refused(row->path, span_of_string(g_string_append(text, "<<<<<<< ours\n")), "merge");
    assert_refused(row->path, span_of_string(g_string_append_c(text, '\0')), "not text");
}

static void assert_within(const char *part, const char *whole, const char *separators)
{
    g_auto(GStrv) members = g_strsplit_set(part, separators, -1);
    g_auto(GStrv) all = g_strsplit_set(whole, separators, -1);
    for (char **member = members; *member; member++)
        if (**member && !g_strv_contains((const char *const *)all, *member))
            g_error("\"%s\" is not in \"%s\"", *member, whole);
}

/* Wherever a lockfile is cut off, it names no host that the whole does not. */
static void check_cut(const void *data)
{
    const Sample *row = data;
    g_autoptr(GString) text = text_of(row->text);
    for (size_t len = 0; len < text->len; len++) {
        g_auto(Derived) cut = derive(REGISTRIES_OPEN, row->path, (Span){text->str, len});
        assert_within(cut.allowed, row->allowed, " ");
        assert_within(cut.others, row->others, " []");
    }
}

static void check_damage(const void *data)
{
    const Damage *row = data;
    g_autoptr(GString) text = text_of(row->text);
    assert_refused(row->path, span_of_string(text), row->words);
}

static void check_path(const void *data)
{
    const Path *row = data;
    g_autoptr(Registries) open = registries_new(REGISTRIES_OPEN);
    g_autoptr(Registries) none = registries_new(REGISTRIES_NONE);
    g_assert_cmpint(registries_wants(open, row->path), ==, row->wanted);
    g_assert_false(registries_wants(none, row->path));
}

/* Bun 1.2.23 wrote the file. */
static void test_bun_binary(void)
{
    g_autofree char *bytes = NULL;
    size_t len = 0;
    g_assert_true(g_file_get_contents(FIXTURES "/bun.lockb", &bytes, &len, NULL));
    Sample row = {.path = "bun.lockb",
                  .allowed = NPM,
                  .others = "",
                  .packages = "npm ms 2.1.3,npm is-number 7.0.0,npm @types/ms 2.1.0"};
    check_form(&row, (Span){bytes, len});
    assert_refused(row.path, (Span){bytes, len / 2}, "do not fit together");
    /* Offsets and lengths are the file's word, so no value of one may lead outside it. */
    for (size_t i = 0; i < len; i++) {
        bytes[i] = (char)~bytes[i];
        g_auto(Derived) any = derive(REGISTRIES_OPEN, row.path, (Span){bytes, len});
        g_assert_true(*any.warnings ? !*any.allowed : g_str_equal(any.allowed, NPM));
        bytes[i] = (char)~bytes[i];
    }
}

static void test_limits(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < REGISTRIES_OTHER_HOSTS_MAX; i++)
        g_string_append_printf(text, "@s%d:registry=https://h%d.test/\n", i, i);
    g_auto(Derived) full = derive(REGISTRIES_OPEN, ".npmrc", span_of_string(text));
    g_assert_true(g_str_has_suffix(full.others, " h255.test"));
    g_string_append(text, "registry=https://more.test/\n");
    assert_refused(".npmrc", span_of_string(text), "more than 256 hosts");

    g_autofree char *brackets = g_strnfill(100000, '[');
    g_string_printf(text, "a = %s", brackets);
    assert_refused("Cargo.toml", span_of_string(text), "nested too deeply");

    g_autoptr(Registries) registries = registries_new(REGISTRIES_OPEN);
    registries_read(registries, "a\x1b/go.sum", (Span){NULL, REGISTRIES_FILE_BYTES_MAX + 1});
    g_assert_cmpstr(
        registries_warnings(registries)->pdata[0], ==,
        "a\\x1b/go.sum allows no registry or package: the file is over the limit of 32 MiB");
}

static void test_damage_leaves_the_rest(void)
{
    g_autoptr(Registries) registries = registries_new(REGISTRIES_LOCKED);
    g_autoptr(Egress) egress = egress_new();
    registries_read(registries, "requirements.txt", span_of("a==1\n-i https://git.test/\n"));
    for (int i = 0; i < 12; i++)
        registries_read(registries, "b/requirements.txt",
                        span_of("b==1\n-e git+https://git.test/o/g\n-i https://corp.test/\n!\n"));
    g_assert_true(registries_apply(registries, egress, NULL));
    g_autofree char *others = other_hosts(registries_other_hosts(registries));
    g_assert_cmpstr(others, ==, "git.test");
    g_assert_cmpstr(locked_lines(egress_locked(egress)), ==, "pypi a 1\n");
    const GPtrArray *warnings = registries_warnings(registries);
    g_assert_cmpuint(warnings->len, ==, 11);
    g_assert_nonnull(strstr(warnings->pdata[10], "12 files"));
}

static void test_git_repositories(void)
{
    g_autoptr(Registries) registries = registries_new(REGISTRIES_OPEN);
    registries_read(registries, "requirements.txt", span_of("git+https://git.test/0\n!\n"));
    for (int i = 0; i < REGISTRIES_GIT_REPOSITORIES_MAX + 9; i++) {
        g_autofree char *text =
            g_strdup_printf("git+https://git.test/0\ngit+https://git.test/%d.git\n", i);
        registries_read(registries, "requirements.txt", span_of(text));
    }
    g_autofree char *others = other_hosts(registries_other_hosts(registries));
    g_assert_true(g_str_has_prefix(others, "git.test[/0][/1][/2]"));
    g_assert_true(g_str_has_suffix(others, "[/254][/255]"));
}

static void test_what_cannot_be_locked_is_closed(void)
{
    g_auto(Derived) derived = derive(REGISTRIES_LOCKED, "Gemfile", span_of("gem 'a'\n"));
    g_assert_cmpstr(derived.allowed, ==, "");
    g_assert_true(
        g_str_has_prefix(derived.warnings, "Gemfile needs rubygems.org, which stays closed"));
}

static void test_toolchains_are_closed_when_locked(void)
{
    g_auto(Derived) derived = derive(REGISTRIES_LOCKED, "uv.lock", span_of("version = 1\n"));
    g_assert_cmpstr(derived.allowed, ==, PYPI);
    g_assert_cmpstr(derived.warnings, ==, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/lockfiles/sample", samples, check_sample);
    ADD_ROWS("/lockfiles/damage", damages, check_damage);
    ADD_ROWS("/lockfiles/path", paths, check_path);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *path = g_strconcat("/lockfiles/cut/", samples[i].name, NULL);
        if (strstr(samples[i].path, "lock"))
            g_test_add_data_func(path, &samples[i], check_cut);
    }
    g_test_add_func("/lockfiles/bun-binary", test_bun_binary);
    g_test_add_func("/lockfiles/limits", test_limits);
    g_test_add_func("/lockfiles/damage-leaves-the-rest", test_damage_leaves_the_rest);
    g_test_add_func("/lockfiles/git-repositories", test_git_repositories);
    g_test_add_func("/lockfiles/closed", test_what_cannot_be_locked_is_closed);
    g_test_add_func("/lockfiles/toolchains", test_toolchains_are_closed_when_locked);
    return g_test_run();
}
