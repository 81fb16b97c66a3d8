import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.serializers.json
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="FadingRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("decay", models.FloatField()),
                ("retention_days", models.FloatField()),
                (
                    "applied_up_to",
                    models.BigIntegerField(help_text="A memory's id, while a change is being applied.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("archived", "Archived"),
                            ("superseded", "Superseded"),
                            ("forgotten", "Forgotten"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=1, help_text="Goes up when what the memory says changes."),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("world", "World"),
                            ("experience", "Experience"),
                            ("interaction", "Interaction"),
                            ("decision", "Decision"),
                            ("analysis", "Analysis"),
                            ("anomaly", "Anomaly"),
                            ("procedure", "Procedure"),
                        ],
                        max_length=11,
                    ),
                ),
                ("content", models.TextField()),
                ("title", models.CharField(blank=True, max_length=1000)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200), blank=True, default=list, size=None
                    ),
                ),
                ("priority", models.SmallIntegerField(default=0)),
                ("confidence", models.FloatField(default=0.9)),
                ("importance", models.SmallIntegerField(default=5)),
                ("emotion", models.CharField(blank=True, max_length=500)),
                ("valence", models.FloatField(blank=True, null=True)),
                ("arousal", models.FloatField(blank=True, null=True)),
                (
                    "emotion_estimated",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=7),
                        blank=True,
                        default=list,
                        help_text="Which of the three no caller gave.",
                        size=None,
                    ),
                ),
                ("source", models.CharField(blank=True, max_length=500)),
                ("speaker", models.CharField(blank=True, max_length=500)),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[("user", "User"), ("assistant", "Assistant"), ("tool", "Tool")],
                        max_length=9,
                    ),
                ),
                ("session", models.CharField(blank=True, max_length=500)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                ("external_id", models.CharField(blank=True, max_length=500)),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("fingerprint", models.CharField(db_collation="C", editable=False, max_length=32)),
                ("terms", models.JSONField(default=dict, editable=False)),
                ("length", models.PositiveIntegerField(default=0, editable=False, help_text="In terms.")),
                ("is_question", models.BooleanField(default=False, editable=False)),
                ("mentions_time", models.BooleanField(default=False, editable=False)),
                (
                    "is_specific",
                    models.BooleanField(default=False, editable=False, help_text="It holds a name or a number."),
                ),
                (
                    "about_from",
                    models.DateTimeField(editable=False, help_text='The time that its "yesterday" means.', null=True),
                ),
                ("about_until", models.DateTimeField(editable=False, null=True)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.principal",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "team_id",
                        "term",
                        "scope_id",
                        "memory_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("memory_id", models.BigIntegerField()),
                ("team_id", models.IntegerField()),
                ("scope_id", models.IntegerField()),
                ("count", models.IntegerField()),
                ("length", models.IntegerField()),
                ("term", models.CharField(db_collation="C", max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Association",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("learned", "Learned"),
                            ("pinned", "Pinned"),
                            ("added", "Added"),
                            ("removed", "Removed"),
                        ],
                        max_length=7,
                    ),
                ),
                ("term", models.TextField(blank=True)),
                ("related", models.TextField(blank=True)),
                ("term_key", models.CharField(db_collation="C", max_length=32)),
                ("related_key", models.CharField(db_collation="C", max_length=32)),
                ("pair_key", models.CharField(db_collation="C", max_length=32)),
                ("strength", models.FloatField(default=1, help_text="Before fading.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClearedTurns",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("session", models.CharField(max_length=500)),
                ("up_to", models.BigIntegerField(help_text="The id of the last memory that was cleared.")),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.principal",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "cleared turns",
            },
        ),
        migrations.CreateModel(
            name="Discard",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("content", models.TextField()),
                (
                    "details",
                    models.JSONField(
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        help_text="The other fields that it came with.",
                    ),
                ),
                ("occurred_at", models.DateTimeField()),
                ("kind", models.CharField(db_collation="C", max_length=32)),
                (
                    "quoted",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Ids of memories with the same words.",
                        size=None,
                    ),
                ),
                ("score", models.FloatField()),
                ("reasons", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("created_at", models.DateTimeField()),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                ("id", models.AutoField(primary_key=True, serialize=False)),
                ("name", models.TextField(unique=True)),
                (
                    "dimensions",
                    models.PositiveIntegerField(help_text="Unknown until the model has loaded once.", null=True),
                ),
                ("is_current", models.BooleanField(default=False)),
                ("current_since", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_current", True)), fields=("is_current",), name="one_current_model"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Habit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_collation="C", max_length=32)),
                ("strength", models.FloatField(help_text="Sightings, each faded by its age at `seen_at`.")),
                ("count", models.PositiveBigIntegerField(help_text="Sightings since it was last new.")),
                ("seen_at", models.DateTimeField()),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeptCopy",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="PendingVector",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                (
                    "member_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                (
                    "revisions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(),
                        help_text="Of each member as quoted; 0 where it is left out.",
                        size=None,
                    ),
                ),
                (
                    "written_revision",
                    models.PositiveIntegerField(default=1, help_text="The summary's own, when last written."),
                ),
                (
                    "retired",
                    models.BooleanField(default=False, help_text="Forgotten for want of members, until they are back."),
                ),
                ("undone", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name_plural": "summaries",
            },
        ),
        migrations.CreateModel(
            name="Unconsolidated",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("importance", models.SmallIntegerField()),
                ("since", models.DateTimeField()),
                (
                    "attempts",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Counted before each try, so a crash counts too."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="usage",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("count", models.PositiveIntegerField(default=0, help_text="Recalls and rehearsals.")),
                (
                    "recent",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.DateTimeField(),
                        default=list,
                        help_text="The latest of them, newest first.",
                        size=None,
                    ),
                ),
                ("recall_count", models.PositiveIntegerField(default=0)),
                ("last_recalled_at", models.DateTimeField(null=True)),
                ("check_at", models.DateTimeField(help_text="It cannot have faded before this.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.IntegerField()),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
                (
                    "scope",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memories.embeddingmodel",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AssociationSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                (
                    "association",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="memories.association"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lead",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("unread", "Unread"), ("goal", "Goal"), ("date", "Date"), ("problem", "Problem")],
                        max_length=7,
                    ),
                ),
                ("start", models.PositiveIntegerField(default=0)),
                ("end", models.PositiveIntegerField(default=0)),
                ("look_at", models.DateTimeField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.memory"
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LexiconProgress",
            fields=[
                (
                    "scope",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.scope",
                    ),
                ),
                ("changed_at", models.DateTimeField()),
                ("memory_id", models.BigIntegerField()),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("cites", "Cites"), ("supersedes", "Supersedes"), ("merged_from", "Merged From")],
                        max_length=11,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="memories.memory",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="backlinks", to="memories.memory"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reflection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("quiet_goal", "Quiet Goal"),
                            ("upcoming_date", "Upcoming Date"),
                            ("recurring_problem", "Recurring Problem"),
                            ("contradiction", "Contradiction"),
                            ("sharp_drop", "Sharp Drop"),
                        ],
                        max_length=20,
                    ),
                ),
                ("key", models.CharField(db_collation="C", max_length=32)),
                ("text", models.TextField()),
                (
                    "gist",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, help_text="The terms of its subject.", size=None
                    ),
                ),
                ("usefulness", models.FloatField()),
                ("day", models.DateField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("acknowledged", "Acknowledged"),
                            ("dismissed", "Dismissed"),
                            ("retired", "Retired"),
                        ],
                        default="waiting",
                        max_length=12,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                ("settled_at", models.DateTimeField(null=True)),
                ("fact_uid", models.UUIDField(null=True)),
                ("conflict_uid", models.UUIDField(null=True)),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Who alone sees it.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.principal",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.scope",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReflectionProgress",
            fields=[
                (
                    "scope",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.scope",
                    ),
                ),
                (
                    "read_up_to",
                    models.BigIntegerField(default=0, help_text="The id of the last memory that was read for leads."),
                ),
                (
                    "look_again_at",
                    models.DateTimeField(db_index=True, help_text="When time alone brings something up.", null=True),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReflectionSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.memory"
                    ),
                ),
                (
                    "reflection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="memories.reflection"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("session", models.CharField(blank=True, max_length=500)),
                (
                    "kind",
                    models.CharField(
                        choices=[("goal", "Goal"), ("context", "Context"), ("task", "Task"), ("note", "Note")],
                        max_length=7,
                    ),
                ),
                ("content", models.TextField()),
                ("priority", models.SmallIntegerField(default=0)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.principal",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.scope"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="reflection",
            name="slot",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memories.slot"
            ),
        ),
        migrations.CreateModel(
            name="SourceWeight",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="Such as mqtt. Case does not matter.", max_length=500, verbose_name="source"
                    ),
                ),
                (
                    "weight",
                    models.FloatField(
                        help_text="From 0 (noise) to 1 (always of interest). An unknown source has 0.5.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UpkeepRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "operation",
                    models.CharField(
                        choices=[("merge", "Merge"), ("curate", "Curate"), ("prune", "Prune")], max_length=6
                    ),
                ),
                ("count", models.PositiveIntegerField()),
                (
                    "forgotten",
                    models.JSONField(default=list, help_text="Each memory's id, former state and time of forgetting."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.principal",
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.scope"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="association",
            index=models.Index(fields=["scope", "term_key"], name="association_by_term"),
        ),
        migrations.AddIndex(
            model_name="association",
            index=models.Index(fields=["scope", "related_key"], name="association_by_related"),
        ),
        migrations.AddIndex(
            model_name="association",
            index=models.Index(
                condition=models.Q(("kind", "learned"), _negated=True), fields=["scope"], name="association_by_hand"
            ),
        ),
        migrations.AddConstraint(
            model_name="association",
            constraint=models.UniqueConstraint(fields=("team", "uid"), name="association_uid_once"),
        ),
        migrations.AddConstraint(
            model_name="association",
            constraint=models.UniqueConstraint(fields=("scope", "pair_key"), name="association_once"),
        ),
        migrations.AddConstraint(
            model_name="clearedturns",
            constraint=models.UniqueConstraint(fields=("scope", "owner", "session"), name="cleared_turns_once"),
        ),
        migrations.AddIndex(
            model_name="discard",
            index=models.Index(fields=["scope", "id"], name="discard_of_scope"),
        ),
        migrations.AddConstraint(
            model_name="discard",
            constraint=models.UniqueConstraint(fields=("team", "uid"), name="discard_uid_once"),
        ),
        migrations.AddConstraint(
            model_name="habit",
            constraint=models.UniqueConstraint(fields=("scope", "key"), name="habit_once"),
        ),
        migrations.AddField(
            model_name="keptcopy",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.team"
            ),
        ),
        migrations.AddField(
            model_name="pendingvector",
            name="scope",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.scope"),
        ),
        migrations.AddField(
            model_name="pendingvector",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.team"
            ),
        ),
        migrations.AddField(
            model_name="summary",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="summaries",
                to="memories.upkeeprun",
            ),
        ),
        migrations.AddField(
            model_name="summary",
            name="scope",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.scope"),
        ),
        migrations.AddField(
            model_name="summary",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.team"
            ),
        ),
        migrations.AddField(
            model_name="unconsolidated",
            name="scope",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.scope"
            ),
        ),
        migrations.AddField(
            model_name="unconsolidated",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.team"
            ),
        ),
        migrations.AddField(
            model_name="usage",
            name="team",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.team"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["team", "occurred_at", "id"], name="memory_by_time"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["scope", "occurred_at", "id"], include=("team", "state", "length"), name="memory_of_scope"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("session", ""), _negated=True),
                fields=["scope", "session", "occurred_at", "id"],
                name="memory_of_session",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["scope", "fingerprint"], name="memory_fingerprint"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["scope", "updated_at", "id"], name="memory_by_change"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="memory_tags"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["metadata"], name="memory_metadata", opclasses=["jsonb_path_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("team", "uid"), name="memory_uid_once"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=("scope", "external_id"),
                name="memory_external_id_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("confidence__range", (0, 1)), ("importance__range", (1, 10)), ("priority__range", (-1, 2))
                ),
                name="memory_ratings_in_range",
            ),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["scope", "model"], name="chunk_of_scope"),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(fields=("memory", "model", "position"), name="chunk_once"),
        ),
        migrations.AddIndex(
            model_name="lead",
            index=models.Index(fields=["scope", "kind", "look_at"], name="lead_in_order"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(fields=("source", "kind", "target"), name="link_once"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(fields=["owner", "scope", "session"], name="slot_of_buffer"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="slot_expiry"
            ),
        ),
        migrations.AddConstraint(
            model_name="slot",
            constraint=models.UniqueConstraint(fields=("team", "uid"), name="slot_uid_once"),
        ),
        migrations.AddIndex(
            model_name="reflection",
            index=models.Index(
                condition=models.Q(("state", "retired"), _negated=True),
                fields=["team", "state", "scope"],
                name="reflection_shown",
            ),
        ),
        migrations.AddConstraint(
            model_name="reflection",
            constraint=models.UniqueConstraint(fields=("scope", "key"), name="reflection_once"),
        ),
        migrations.AddConstraint(
            model_name="sourceweight",
            constraint=models.UniqueConstraint(
                fields=("team", "name"),
                name="source_weight_once",
                violation_error_message="This team has a weight for that source already.",
            ),
        ),
        migrations.AddConstraint(
            model_name="sourceweight",
            constraint=models.CheckConstraint(
                condition=models.Q(("weight__range", (0, 1))), name="source_weight_in_range"
            ),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=django.contrib.postgres.indexes.GinIndex(
                fastupdate=False, fields=["member_ids"], name="summary_members"
            ),
        ),
        migrations.AddIndex(
            model_name="unconsolidated",
            index=models.Index(fields=["scope", "-importance", "memory"], name="unconsolidated_in_order"),
        ),
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(condition=models.Q(("check_at__isnull", False)), fields=["check_at"], name="usage_due"),
        ),
        # Django cannot declare a primary key that carries further columns.
        migrations.RunSQL(
            "ALTER TABLE memories_posting DROP CONSTRAINT memories_posting_pkey,"
            " ADD PRIMARY KEY (team_id, term, scope_id, memory_id) INCLUDE (count, length)",
            migrations.RunSQL.noop,
        ),
    ]
