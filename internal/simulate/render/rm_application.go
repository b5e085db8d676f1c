package render

import (
	"strings"

	"yarnscope/internal/simulate/model"
)

func (l *RMLog) applicationEvent(e model.Event) {
	app := e.App
	switch e.Kind {
	case model.AppSubmitted:
		l.submitted(app)
	case model.AttemptAdded:
		l.attemptAdded(e.Attempt)
	case model.AttemptRegistered:
		l.registered(e.Attempt)
	case model.AttemptUnregistered:
		l.attemptSaving(e.Attempt, "RUNNING", "FINISHING", "UNREGISTERED", model.ExitUnknown)
		l.info(rmApp, "Updating application ", app.Text, " with final state: FINISHING")
		l.appState(app, "RUNNING", "FINAL_SAVING", "ATTEMPT_UNREGISTERED")
		l.appState(app, "FINAL_SAVING", "FINISHING", "APP_UPDATE_SAVED")
		l.noise(rmMasterService, app.Text, " unregistered successfully. ")
	case model.AppKillRequested:
		target := "RMAppImpl"
		if l.style.Version == Hadoop27 {
			target = "ClientRMService"
		}
		l.audit(info, "USER=", app.User, "\tIP=", clientIP, "\tOPERATION=Kill Application Request\tTARGET=", target,
			"\tRESULT=SUCCESS\tAPPID=", app.Text)
		l.appState(app, liveState(app.Attempt), "KILLING", "KILL")
	case model.AttemptEnded:
		l.attemptEnded(e.Attempt)
	case model.AppEnded:
		l.ended(app)
	case model.AppRecovered:
		l.recovered(app)
	default:
	}
}

// liveState is the RM's state for the application while a is its attempt.
func liveState(a *model.Attempt) string {
	if a.Registered {
		return "RUNNING"
	}
	return "ACCEPTED"
}

func (l *RMLog) stateChange(logger, id, from, to, event string) {
	l.info(logger, id, " State change from ", from, " to ", to, l.style.since(Hadoop210, " on event = "), l.style.since(Hadoop210, event))
}

func (l *RMLog) appState(app *model.Application, from, to, event string) {
	l.stateChange(rmApp, app.Text, from, to, event)
}

func (l *RMLog) attemptState(a *model.Attempt, from, to, event string) {
	l.stateChange(rmAttempt, a.Text, from, to, event)
}

func (l *RMLog) submitted(app *model.Application) {
	l.noise(rmClient, "Allocated new applicationId: ", number(app.ID.Sequence))
	l.noise(rmClient, "Application with id ", number(app.ID.Sequence), " submitted by user ", app.User)
	l.noise(rmApp, "Storing application with id ", app.Text)
	l.audit(info, "USER=", app.User, "\tIP=", clientIP, "\tOPERATION=Submit Application Request\tTARGET=ClientRMService\tRESULT=SUCCESS\tAPPID=",
		app.Text, l.style.since(Hadoop210, "\tCALLERCONTEXT=CLI\tQUEUENAME="+app.Queue.Name))
	l.appState(app, "NEW", "NEW_SAVING", "START")
	l.noise(rmStore, "Storing info for app: ", app.Text)
	l.appState(app, "NEW_SAVING", "SUBMITTED", "APP_NEW_SAVED")
	var count string
	if l.style.Fair {
		count = ", currently num of applications: " + number(app.Queue.Active+1)
	}
	l.info(l.scheduler, "Accepted application ", app.Text, " from user: ", app.User, ", in queue: ", app.Queue.Name, count)
	l.appState(app, "SUBMITTED", "ACCEPTED", "APP_ACCEPTED")
}

func (l *RMLog) attemptAdded(a *model.Attempt) {
	l.noise(rmMasterService, "Registering app attempt : ", a.Text)
	l.attemptState(a, "NEW", "SUBMITTED", "START")
	if l.style.Fair {
		l.info(rmFair, "Added Application Attempt ", a.Text, " to scheduler from user: ", a.App.User)
	} else {
		l.info(rmCapacity, "Added Application Attempt ", a.Text, " to scheduler from user ", a.App.User, " in queue ", a.App.Queue.Name)
	}
	l.attemptState(a, "SUBMITTED", "SCHEDULED", "ATTEMPT_ADDED")
}

func (l *RMLog) registered(a *model.Attempt) {
	l.noise(rmMasterService, "AM registration ", a.Text)
	l.audit(info, "USER=", a.App.User, "\tIP=", a.Master.Node.IP,
		"\tOPERATION=Register App Master\tTARGET=ApplicationMasterService\tRESULT=SUCCESS\tAPPID=", a.App.Text, "\tAPPATTEMPTID=", a.Text)
	l.attemptState(a, "LAUNCHED", "RUNNING", "REGISTERED")
	l.appState(a.App, "ACCEPTED", "RUNNING", "ATTEMPT_REGISTERED")
}

func (l *RMLog) attemptSaving(a *model.Attempt, from, to, event string, exitStatus int64) {
	l.info(rmAttempt, "Updating application attempt ", a.Text, " with final state: ", to, ", and exit status: ", number(exitStatus))
	l.attemptState(a, from, "FINAL_SAVING", event)
	l.attemptState(a, "FINAL_SAVING", to, "ATTEMPT_UPDATE_SAVED")
}

func (l *RMLog) attemptEnded(a *model.Attempt) {
	from := "SCHEDULED"
	switch {
	case a.Registered:
		from = "RUNNING"
	case a.Master != nil && a.Master.CreatedAt != 0:
		from = "LAUNCHED"
	case a.Master != nil && a.Master.AcquiredAt != 0:
		from = "ALLOCATED"
	}
	l.noise(rmMasterService, "Unregistering app attempt : ", a.Text)
	switch a.FinalState {
	case model.StateFinished:
		l.attemptState(a, "FINISHING", "FINISHED", "CONTAINER_FINISHED")
	case model.StateKilled:
		l.attemptSaving(a, from, "KILLED", "KILL", model.ExitUnknown)
	default:
		l.attemptSaving(a, from, "FAILED", "CONTAINER_FINISHED", a.Master.ExitStatus)
		l.info(rmApp, "The number of failed attempts is ", number(a.App.FailedAttempts), ". The max attempts is ", number(model.MaxAttempts))
		if a.Registered && a.App.FailedAttempts < model.MaxAttempts {
			l.appState(a.App, "RUNNING", "ACCEPTED", "ATTEMPT_FAILED")
		}
	}
	subject := "Application Attempt "
	if l.style.Fair {
		subject = "Application "
	}
	l.info(l.scheduler, subject, a.Text, " is done. finalState=", string(a.FinalState))
	l.noise(rmSchedulingInfo, "Application ", a.App.Text, " requests cleared")
}

func (l *RMLog) ended(app *model.Application) {
	if app.State == model.StateFinished {
		l.appState(app, "FINISHING", "FINISHED", "ATTEMPT_FINISHED")
		l.summary(app)
		return
	}
	l.info(rmApp, "Updating application ", app.Text, " with final state: ", string(app.State))
	if app.State == model.StateKilled {
		l.appState(app, "KILLING", "FINAL_SAVING", "ATTEMPT_KILLED")
	} else {
		l.appState(app, liveState(app.Attempt), "FINAL_SAVING", "ATTEMPT_FAILED")
		l.info(rmApp, l.style.appDiagnostics(app))
	}
	l.appState(app, "FINAL_SAVING", string(app.State), "APP_UPDATE_SAVED")
	l.summary(app)
}

func (l *RMLog) recovered(app *model.Application) {
	finalState, to := "NONE", "ACCEPTED"
	switch {
	case app.Ended():
		finalState, to = string(app.State), string(app.State)
	case l.style.Version == Hadoop27:
		finalState = "null"
	}
	if !app.Ended() || l.style.Version == Hadoop27 {
		l.info(rmApp, "Recovering app: ", app.Text, " with ", number(app.Attempt.Number), " attempts and final state = ", finalState)
	}
	l.appState(app, "NEW", to, "RECOVER")
	switch {
	case app.Ended():
		l.summary(app)
	case app.Attempt.Registered:
		l.attemptState(app.Attempt, "NEW", "LAUNCHED", "RECOVER")
		l.registered(app.Attempt)
	}
}

var escape = strings.NewReplacer(`\`, `\\`, ",", `\,`, "=", `\=`, "\n", `\n`, "\r", `\r`)

// summary writes the closing audit line and the ApplicationSummary.
func (l *RMLog) summary(app *model.Application) {
	s, diagnostics := l.style, l.style.appDiagnostics(app)
	switch app.State {
	case model.StateFailed:
		l.audit(warn, "USER=", app.User, "\tOPERATION=Application Finished - Failed\tTARGET=RMAppManager\tRESULT=FAILURE",
			"\tDESCRIPTION=App failed with state: FAILED\tPERMISSIONS=", diagnostics, "\tAPPID=", app.Text)
	case model.StateKilled:
		l.audit(info, "USER=", app.User, "\tOPERATION=Application Finished - Killed\tTARGET=RMAppManager\tRESULT=SUCCESS\tAPPID=", app.Text)
	default:
		l.audit(info, "USER=", app.User, "\tOPERATION=Application Finished - Succeeded\tTARGET=RMAppManager\tRESULT=SUCCESS\tAPPID=", app.Text)
	}
	masterHost := "N/A"
	if app.Attempt.Registered {
		masterHost = app.Attempt.Master.Node.Host
	}
	t := app.Totals
	l.info(rmSummary, "appId=", app.Text, ",name=", escape.Replace(app.Name), ",user=", app.User, ",queue=", app.Queue.Name,
		",state=", string(app.State), ",trackingUrl=", trackingURL(app), ",appMasterHost=", masterHost,
		s.since(Hadoop210, ",submitTime="+number(app.SubmittedAt)), ",startTime=", number(app.SubmittedAt),
		s.since(Hadoop210, ",launchTime="+number(app.LaunchedAt)), ",finishTime=", number(app.FinishedAt),
		",finalStatus=", app.FinalStatus, ",memorySeconds=", number(t.MemorySeconds), ",vcoreSeconds=", number(t.VCoreSeconds),
		s.since(Hadoop210, ",preemptedMemorySeconds="+number(t.PreemptedMemory)+",preemptedVcoreSeconds="+number(t.PreemptedVCores)),
		",preemptedAMContainers=0,preemptedNonAMContainers=", number(t.PreemptedContainers),
		",preemptedResources=", escape.Replace(resource(t.Preempted)), ",applicationType=", app.Type,
		s.since(Hadoop210, ",resourceSeconds="+resourceSeconds(t.MemorySeconds, t.VCoreSeconds)+
			",preemptedResourceSeconds="+resourceSeconds(t.PreemptedMemory, t.PreemptedVCores)+
			",applicationTags="+escape.Replace(strings.Join(tags(app), ","))),
		s.since(Hadoop33, ",applicationNodeLabel=,diagnostics="+escape.Replace(diagnostics)+",totalAllocatedContainers="+number(t.Containers)))
}

func resourceSeconds(memory, vcores int64) string {
	return number(memory) + ` MB-seconds\, ` + number(vcores) + " vcore-seconds"
}
