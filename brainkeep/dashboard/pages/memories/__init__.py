from django.urls import path

from brainkeep.dashboard.pages.memories import browsing, changing, reading, writing

urlpatterns = [
    path("memories", browsing.memories, name="memories"),
    path("memories/new", writing.add_form, name="memories-add-form"),
    path("memories/add", writing.add, name="memories-add"),
    path("memories/strengthen", changing.strengthen, name="memories-strengthen"),
    path("memories/weaken", changing.weaken, name="memories-weaken"),
    path("memories/forget", changing.forget, name="memories-forget"),
    path("memories/unforget", changing.undo_forgetting, name="memories-unforget"),
    path("memories/restore", changing.restore, name="memories-restore"),
    path("memories/sharing", changing.share_form, name="memories-share-form"),
    path("memories/share", changing.share, name="memories-share"),
    path("memories/<str:id>", reading.memory, name="memory"),
    path("memories/<str:id>/editing", writing.edit_form, name="memories-edit-form"),
    path("memories/<str:id>/edit", writing.edit, name="memories-edit"),
    path("memories/<str:id>/superseding", writing.supersede_form, name="memories-supersede-form"),
    path("memories/<str:id>/supersede", writing.supersede, name="memories-supersede"),
]
