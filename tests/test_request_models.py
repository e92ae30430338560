import inspect
from typing import get_args

import numpy as np
import pytest

import codir
from codir.gallery import requests
from codir.gallery.interface import BaseGallery
from codir.gallery.library.interface import BaseLibrary, FilterArguments
from codir.gallery.trash.interface import BaseTrash
from codir.runtime.bundle import manifest
from codir.tabular import requests as table_requests

NO_OPTIONS = {"self", "image", "wait", "table", "rows", "train", "filters"}


@pytest.mark.parametrize(
    ("method", "model", "others"),
    [
        (BaseGallery.classify, requests.ClassifyRequest, ""),
        (BaseGallery.embed, requests.EmbedRequest, ""),
        (BaseGallery.search, requests.SearchRequest, ""),
        (BaseGallery.delete, requests.DeleteRequest, "id"),
        (BaseGallery.images, requests.ListRequest, ""),
        (BaseGallery.labels, requests.Filters, ""),
        (BaseGallery.teach, requests.TeachRequest, "name"),
        (BaseGallery.review, requests.ReviewRequest, "name"),
        (BaseGallery.suggestions, requests.SuggestionsRequest, ""),
        (BaseGallery.duplicates, requests.DuplicatesRequest, ""),
        (BaseLibrary.images, requests.OrderedFilters, ""),
        (BaseLibrary.update, requests.SelectionRequest, "metadata append"),
        (BaseLibrary.delete, requests.BulkDeleteRequest, ""),
        (BaseLibrary.ignored, requests.PageRequest, ""),
        (BaseGallery.keep, requests.KeepRequest, ""),
        (BaseTrash.images, requests.PageRequest, ""),
        (BaseTrash.restore, requests.RestoreRequest, ""),
        (BaseTrash.erase, requests.EraseRequest, ""),
        (codir.Tables.inspect, table_requests.InspectRequest, ""),
        (codir.Tables.fit, table_requests.FitRequest, "name"),
        (codir.Tables.add_rows, table_requests.AddRowsRequest, "name"),
        (codir.Tables.evaluate, table_requests.EvaluateRequest, ""),
        (codir.Tables.predict, table_requests.PredictRequest, ""),
    ],
)
def test_a_method_has_the_options_and_defaults_of_its_model(method, model, others):
    parameters = inspect.signature(method).parameters
    names = parameters.keys() | (FilterArguments.__annotations__ if "filters" in parameters else ())
    assert (names - NO_OPTIONS) ^ model.model_fields.keys() == set(others.split())
    for name in parameters.keys() & model.model_fields.keys():
        default = parameters[name].default
        if default is not inspect.Parameter.empty:
            assert model.model_fields[name].default == ([] if default == () else default), name


def test_a_search_offers_every_method_that_there_is():
    assert get_args(requests.SearchRequest.model_fields["method"].annotation)[0] == manifest.Method


def test_python_callers_may_pass_any_iterable_and_numpys_numbers():
    arguments = {"must": "dog", "add": iter(["cat"]), "where": {"a:1": 0}, "limit": np.int64(3)}
    request = requests.SearchRequest.from_arguments(arguments, context=np.float32(0.5))
    assert request.model_dump(exclude_unset=True) == {
        **{"must": ["dog"], "add": ["cat"], "where": ["a:1"]},
        **{"limit": 3, "context": 0.5},
    }
