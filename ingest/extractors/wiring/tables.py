"""How each ORM and each tool for migrations names its tables."""

import re
from itertools import pairwise

from inflection import tableize, underscore

from lodemap.domain.facts import READS, USES, WRITES
from lodemap.domain.shared_names import ENTITY, PRISMA, TABLE
from lodemap.ingest.extractors.wiring.conventions import DEFINES, MAPS, NAMES, Convention, Hit, quoted

_NAME = quoted(r"\w{1,120}+")
_RUBY_NAME = r"""[ (]++[:"'](\w++)"""
_JVM, _ECMASCRIPT = "java kotlin", "javascript typescript tsx"
_ANY = "."
_ENT = '/ent" /ent/'
_ENT_CLIENT = r"\b(?i:db|client|tx)\.([A-Z]\w{0,80}+)\.\s*+"
_CONCRETE_DJANGO = (
    r"(?s)\A(?!.*\b(?:abstract|proxy) = True).*\bmodels\.(?:Model\b|\w*+(?:(?<=Field)|(?<=Key))\()"
)


def _django(hit: Hit) -> str:
    """The name starts with that of the app, which is the folder above its models or migrations."""
    folders = pairwise(hit.path.removesuffix(".py").split("/"))
    apps = [above for above, own in folders if own in ("models", "migrations")]
    return f"{apps[-1]}_{hit.name.lower()}" if apps else ""


def _created_model(hit: Hit) -> str:
    operation = hit.match.string[hit.match.end() : hit.match.end() + 20_000].partition("migrations.")[0]
    given = re.search(rf"""db_table["']: {_NAME}""", operation)
    return given[1] if given else _django(hit)


def _plural(hit: Hit) -> str:
    return tableize(hit.name)


def _own_class(hit: Hit) -> str:
    return hit.owner_name.rpartition(".")[2]


def _configured_entity(hit: Hit) -> str:
    before = hit.match.string[max(0, hit.match.start() - 5000) : hit.match.start()]
    return "".join(re.findall(r"(?:Entity|EntityTypeBuilder)<(\w++)>", before)[-1:])


CONVENTIONS = (
    # SQLAlchemy, SQLModel and Alembic
    Convention("python", "__tablename__", rf"__tablename__(?:: ?\w++)? ?= ?{_NAME}", TABLE, MAPS),
    Convention("python", "sqlalchemy db.Table", rf"\bTable\(\s*+{_NAME},", TABLE, MAPS),
    Convention(
        "python",
        "table=True",
        r"^class (\w++)\([^()]{0,200}table=True",
        TABLE,
        MAPS,
        lambda h: h.name.lower(),
        body=_ANY,
    ),
    Convention(
        "python",
        "db.Model",
        r"^class (\w++)\([^()]{0,200}db\.Model",
        TABLE,
        MAPS,
        lambda h: underscore(h.name),
        body=_ANY,
    ),
    Convention("python", "op.create_table", rf"\bop\.create_table\(\s*+{_NAME}", TABLE, DEFINES),
    Convention(
        "python",
        "alembic",
        rf"\bop\.(?:(?:add|drop|alter)_column|(?:drop|rename|batch_alter)_table)\(\s*+{_NAME}"
        rf"|\bop\.(?:create|drop)_(?:index|foreign_key|\w{{0,9}}constraint)\([^,]{{1,200}}+,\s*+(?:table_name=)?{_NAME}",
        TABLE,
        WRITES,
    ),
    # Django
    Convention("python", "db_table", rf"^ {{5,}}+db_table = {_NAME}", TABLE, MAPS),
    Convention("python", "models.", r"^class (\w++)\(", TABLE, MAPS, _django, body=_CONCRETE_DJANGO),
    Convention(
        "python", "CreateModel", rf"\.CreateModel\(\s*+(?:name=)?{_NAME}", TABLE, DEFINES, _created_model
    ),
    Convention(
        "python",
        "migrations.Migration",
        rf"\bmodel_name={_NAME}|\.(?:AlterModel|DeleteModel|AlterUnique)\w*+\(\s*+name={_NAME}",
        TABLE,
        WRITES,
        _django,
    ),
    # JPA and MyBatis-Plus
    Convention(
        _JVM,
        "@Table",
        r"""@Table(?:Name)?\s*+\((?:[^()]{0,200}?\b(?:name|value)\s*+=\s*+)?"[\\"`]*+(\w++)""",
        TABLE,
        MAPS,
    ),
    Convention(
        _JVM, "@Entity", r"@Entity\b", TABLE, MAPS, lambda hit: underscore(_own_class(hit)), body=_ANY
    ),
    Convention(_JVM, "Table(", rf"@(?:Join|Collection)Table\(\s*+name\s*+=\s*+{_NAME}", TABLE, USES),
    # GORM
    Convention("go", "TableName(", rf"\) TableName\(\) string \{{\s*+return {_NAME}", TABLE, MAPS),
    Convention(
        "go",
        "gorm",
        r"^type (\w++) struct",
        TABLE,
        MAPS,
        _plural,
        body=r'gorm\.Model|gorm:"',
    ),
    Convention("go", ".Table(", rf"\.Table\({_NAME}", TABLE, READS),
    # Ent
    Convention("go", "entsql.", rf"entsql\.(?:Annotation\{{\s*+Table: ++|Table\(){_NAME}", TABLE, MAPS),
    Convention(
        "go", "ent.Schema", r"^type (\w++) struct", TABLE, MAPS, _plural, body=r"(?m)^[ \t]*+ent\.Schema$"
    ),
    Convention("go", _ENT, rf"{_ENT_CLIENT}(?:Query|GetX?)\(", TABLE, READS, _plural),
    Convention(
        "go",
        _ENT,
        rf"{_ENT_CLIENT}(?:(?:Map)?Create|Update|Delete)(?:Bulk|One|OneID)?\(",
        TABLE,
        WRITES,
        _plural,
    ),
    # Prisma, TypeORM, Drizzle, Sequelize and Knex
    Convention("prisma", "@@map", rf"@@map\((?:name: )?{_NAME}", TABLE, MAPS),
    Convention("prisma", "model", r"^model (\w++)", TABLE, MAPS, body=_ANY),
    Convention("prisma", "model", r"^model (\w++)", PRISMA, DEFINES),
    Convention(
        _ECMASCRIPT,
        ".find .create .update .upsert .delete .count .aggregate",
        r"\b(?:prisma\w{0,9}+|db|tx)\s*+\.(\w++)\s*+\.(?:find|create|update|upsert|delete|count|aggregate|groupBy)",
        PRISMA,
        USES,
    ),
    Convention(_ECMASCRIPT, "@Entity", rf"@Entity\((?:\{{\s*+name: )?{_NAME}", TABLE, MAPS),
    Convention(
        _ECMASCRIPT, "@Entity", r"@Entity\(\)", TABLE, MAPS, lambda h: underscore(_own_class(h)), body=_ANY
    ),
    Convention(
        _ECMASCRIPT,
        "Table( tableName",
        rf"\b(?:(?:pg|mysql|sqlite)Table\(\s*+|tableName: ){_NAME}",
        TABLE,
        MAPS,
    ),
    Convention(_ECMASCRIPT, "createTable", rf"\.createTable\(\s*+{_NAME}", TABLE, DEFINES),
    Convention(
        _ECMASCRIPT,
        "Table( Column(",
        rf"\.(?:(?:alter|drop)Table|(?:add|remove|change)Column)\(\s*+{_NAME}",
        TABLE,
        WRITES,
    ),
    # Active Record
    Convention("ruby", "table_name", r"""self\.table_name = [:"'](\w++)""", TABLE, MAPS),
    Convention(
        "ruby",
        "ApplicationRecord ActiveRecord::Base",
        r"\bclass (?:\w++::){0,5}+(\w++) < (?:ApplicationRecord|ActiveRecord::Base)",
        TABLE,
        MAPS,
        _plural,
        body=r"(?s)\A(?!.*abstract_class)",
    ),
    Convention("ruby", "create_table", rf"\bcreate_table{_RUBY_NAME}", TABLE, DEFINES),
    Convention(
        "ruby",
        "Migration",
        rf"\b(?:add|remove|change|rename|drop)_(?:column\w*+|index|reference|table|foreign_key|timestamps){_RUBY_NAME}",
        TABLE,
        WRITES,
    ),
    # Eloquent
    Convention("php", "$table", rf"protected \$table = {_NAME}", TABLE, MAPS),
    Convention(
        "php",
        "Eloquent Authenticatable",
        r"\bclass (\w++) extends (?:Model|Authenticatable)\b",
        TABLE,
        MAPS,
        _plural,
        body=r"\A(?!\s*+abstract)",
    ),
    Convention("php", "Schema::create", rf"Schema::create\({_NAME}", TABLE, DEFINES),
    Convention("php", "Schema::", rf"Schema::(?:table|rename)\({_NAME}", TABLE, WRITES),
    Convention("php", "DB::table", rf"DB::table\({_NAME}", TABLE, READS),
    # Entity Framework
    Convention("csharp", "Table(", rf"\bTable\({_NAME}", TABLE, MAPS),
    Convention(
        "csharp", "DbSet<", r"DbSet<(\w++)>\?? (\w++)", ENTITY, DEFINES, value=lambda h: f"0 {h.match[2]}"
    ),
    Convention("csharp", "DbSet<", r"DbSet<\w++>\?? (\w++)", TABLE, NAMES),
    Convention(
        "csharp",
        "ToTable(",
        rf"\.ToTable\({_NAME}",
        ENTITY,
        DEFINES,
        _configured_entity,
        lambda h: f"1 {h.name}",
    ),
    Convention("csharp", "ToTable(", rf"\.ToTable\({_NAME}", TABLE, NAMES),
    Convention("csharp", "CreateTable(", rf"\.CreateTable\(\s*+name: {_NAME}", TABLE, DEFINES),
    Convention("csharp", "migrationBuilder", rf"\btable: {_NAME}", TABLE, WRITES),
)
