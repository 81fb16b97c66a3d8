from django.db import migrations, models

from memories.change_triggers import note_changes


class Migration(migrations.Migration):
    dependencies = [("facts", "0004_one_graph"), ("memories", "0011_change_log")]

    operations = [
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(
                condition=models.Q(("known_to", None), ("permanent", True)), fields=["scope"], name="fact_permanent"
            ),
        ),
        note_changes("facts_fact", "fact", "slot_id"),
        note_changes("facts_searchentry", "fact", "slot_id"),
    ]
