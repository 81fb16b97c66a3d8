from django import template

from core.logs import context

register = template.Library()
# Django renders the page of a 500 without the request.
register.simple_tag(context.request_id)
